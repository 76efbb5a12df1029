"""`python -m tonnage` is the `tonnage` command."""

from ._command import main

main()
