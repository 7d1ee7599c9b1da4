"""Score the masker on a file of forms: {"secrets": [{"text", "secret"}], "ordinary": [text]}.

python -m benchmarks.secrets.score FORMS.json [--show]
"""

import argparse
import json
import re
from pathlib import Path

from slm_mcp.text.redact import redact


def is_left_in_part(text: str, secret: str, result: str) -> bool:
    """Whether a run of four or more of the secret's letters and digits is left where the secret stood."""
    rest = text.replace(secret, " ")
    return any(
        result.count(piece) > rest.count(piece) for piece in [secret, *re.findall(r"[^\W_]{4,}", secret)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("forms", type=Path)
    parser.add_argument("--show", action="store_true", help="print each mistake")
    arguments = parser.parse_args()
    forms = json.loads(arguments.forms.read_text(encoding="utf-8"))
    secrets = [(form["text"], form["secret"], redact(form["text"]).text) for form in forms["secrets"]]
    stored = [result for text, secret, result in secrets if result.count(secret) >= text.count(secret)]
    in_part = [result for text, secret, result in secrets if is_left_in_part(text, secret, result)]
    marred = [(text, result) for text in forms["ordinary"] if (result := redact(text).text) != text]
    if arguments.show:
        print(*(f"left    {result!r}" for result in in_part), sep="\n")
        print(*(f"marred  {text!r} -> {result!r}" for text, result in marred), sep="\n")
    for label, count, total in (
        ("secrets masked", len(secrets) - len(stored), len(secrets)),
        ("secrets masked with no part left", len(secrets) - len(in_part), len(secrets)),
        ("ordinary texts marred", len(marred), len(forms["ordinary"])),
    ):
        print(f"{label}: {count} of {total} ({count / max(1, total):.1%})")


if __name__ == "__main__":
    main()
