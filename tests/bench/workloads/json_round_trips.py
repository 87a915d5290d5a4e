"""Encodes and decodes a document again and again, as a web service does."""

import json
import sys


def main(rounds: int) -> None:
    document = [
        {"id": number, "name": f"item {number}", "tags": ["a", "b", str(number)], "kg": number / 7}
        for number in range(1000)
    ]
    for _ in range(rounds):
        document = json.loads(json.dumps(document))
    print(len(document))


if __name__ == "__main__":
    main(int(sys.argv[1]))
