// Phones hide scroll bars, so mark whatever is wider than the page. site.css then shows a hint.
addEventListener("load", () => {
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      target.classList.toggle("too-wide", target.scrollWidth > target.clientWidth + 1);
    }
  });
  document.querySelectorAll(".formulas, .picture, .table-wrapper").forEach((box) => watcher.observe(box));
});
