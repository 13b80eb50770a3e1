HTTP_CODES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
}


class Refusal(Exception):
    """An error as Google's APIs give it."""

    def __init__(self, status, message, reason=None):
        self.code = HTTP_CODES[status]
        self.body = {"error": {"code": self.code, "message": message, "status": status}}
        if reason:
            info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}
            self.body["error"]["details"] = [info]


def require(condition, message, status="INVALID_ARGUMENT", reason=None):
    if not condition:
        raise Refusal(status, message, reason)
