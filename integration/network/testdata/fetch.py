"""Prints the answer to each URL, or "failed"."""
import os
import sys
from urllib.request import Request, urlopen

for url in sys.argv[1:]:
    try:
        request = Request(url, headers={"Authorization": "Bearer " + os.environ.get("TOKEN", "")})
        print(urlopen(request).read().decode(), end="")
    except OSError:
        print("failed")
