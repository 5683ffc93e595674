"""`python -m blr` is the command that the wheel carries."""

import os
import subprocess
import sys

from ._process import binary

if __name__ == "__main__":
    command = [binary(), *sys.argv[1:]]
    if os.name == "nt":  # whose exec returns to the shell at once
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
