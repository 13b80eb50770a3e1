from ..stand_in import Refusal

HTTP_CODES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
}


def require(condition, message, status="INVALID_ARGUMENT", reason=None):
    """Refuses as Google's APIs do."""
    if not condition:
        error = {"code": HTTP_CODES[status], "message": message, "status": status}
        info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}
        raise Refusal(error["code"], {"error": error | ({"details": [info]} if reason else {})})
