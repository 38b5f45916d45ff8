"""The R functions under test: their package, and their name in iron_py."""

_IRON = "phi.control phi.extremes phi.range phi ser sera eval.stats mae mse rmse corr bias variance"

FUNCTIONS = {
    "boxplot.stats": ("grDevices", "boxplot_stats"),
    "mc": ("robustbase", "medcouple"),
    "adjboxStats": ("robustbase", "adjbox_stats"),
    **{name: ("IRon", name.replace(".", "_")) for name in _IRON.split()},
    "phiPlot": ("IRon", "phi_plot"),
}


def python_name(argument: str) -> str:
    return "do_reflect" if argument == "doReflect" else argument.replace(".", "_")
