"""What to tell a user who lacks R, or one of its packages."""

_INSTALL = {
    "R": "Install R from https://cran.r-project.org (or: conda install -c conda-forge r-base), "
    "and put Rscript on PATH or set R_HOME.",
    "IRon": 'In R, run: install.packages("IRon")',
    "UBL": 'In R, run: install.packages("UBL")',
    "uba": "Install it in R from the GitHub repository rpribeiro/uba.",
}


class MissingError(OSError):
    """R or some of its packages are not installed."""

    def __init__(self, *names: str) -> None:
        lines = [f"{name} is missing. {_INSTALL[name]}" for name in names]
        super().__init__("\n".join(lines))
