"""`python -m fewlabels`."""

from fewlabels.cli import main

if __name__ == "__main__":
    main()
