"""How to cite this package, and the works that it implements."""


def citation() -> str:
    """BibTeX for iron_py, for the paper that defines SERA, and for the R packages that it ports.

    Returns
    -------
    str
        The entries, each under a comment that says when to cite it. `iron-py cite` prints them.

    Examples
    --------
    >>> import iron_py as ip
    >>> print(ip.citation())
    % Cite these two for any use.
    @misc{iron-regression,
    ...
    """
    # This module is slow to import, and every `import iron_py` would otherwise wait for it.
    from importlib.resources import files

    return files("iron_py").joinpath("citations.bib").read_text(encoding="utf-8")
