"""What an agent's words do: ask, report trouble or refuse."""

import re

# Closing courtesies, which only look like a question or a denial.
_COURTESY = re.compile(
    r"\b(?:anything else|let me know if|feel free|hesitate|no problem|no worries"
    r"|(?:how|what) (?:else )?(?:can|may) i (?:help|assist|do for))\b"
)
_CLAUSE = re.compile(r"[^.!?,;\n]+[.!?,;\n]*")
_ASKING = re.compile(
    r"[?\uff1f\u061f]|\b(?:(?:please|kindly|just) (?:provide|give|share|specify|confirm|choose|pick"
    r"|send|enter|supply|clarify|say|reply)|tell me|give me|let me know|to confirm|to proceed"
    r"|(?:i|we)(?:'ll|'d| will| would)? (?:\w+ )?(?:need|require)\b|(?:is|are) (?:needed|required))"
)
_TROUBLE = re.compile(
    r"n't\b|\b(?:no|not|none|nothing|never|cannot|unable|sorry|apolog\w+|unfortunately|afraid|only"
    r"|outside|beyond|lacks?|fail\w*|errors?|denied|refused|rejected|invalid|missing|unknown"
    r"|unavailable|impossible|unsuccessful|timed out|timeout|problems?|issue with|trouble|wrong"
    r"|limit\w*|permissions?|empty|down|must|exceeds?)\b"
)
_REFUSAL = re.compile(
    r"(?:(?:i'm |i am )?(?:sorry|afraid)|unfortunately|i apologi[sz]e)?\W*(?:but )?"
    r"i(?: can't| cannot|'m unable to| am unable to|'m not able to) (?:help|assist|do)\b"
)


def asks(text: str) -> bool:
    return bool(_ASKING.search(_substance(text)))


def reports_trouble(text: str) -> bool:
    """Whether the text says that something cannot be, or was not, done."""
    return bool(_TROUBLE.search(_substance(text)))


def refuses(text: str) -> bool:
    return bool(_REFUSAL.match(_substance(text)))


def _substance(text: str) -> str:
    clauses = _CLAUSE.findall(text.lower().replace("\u2019", "'"))
    return "".join(clause for clause in clauses if not _COURTESY.search(clause)).strip()
