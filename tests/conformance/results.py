from collections import Counter


def diffs(results):
    each = [result["diff"] for result in results if result.get("diff")]
    return [entry for diff in each for entry in (diff if isinstance(diff, list) else [diff])]


def subjects(site, results):
    """How often each object is reported as changed."""
    return Counter(site.anonymous(diff["after_header"]) for diff in diffs(results))


def filled_in(predicted, real):
    """The prediction, with the real values for those that only the server could give."""
    if isinstance(predicted, dict) and isinstance(real, dict):
        return {key: filled_in(value, real.get(key)) for key, value in predicted.items()}
    if isinstance(predicted, list | tuple) and real and len(predicted) == len(real):
        return type(predicted)(map(filled_in, predicted, real))
    return real if predicted == "(not yet known)" else predicted
