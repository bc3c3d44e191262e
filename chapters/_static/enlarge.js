// A tap on a figure shows it over the page, large enough to read its labels.
"use strict";

function enlarge(picture) {
  const close = element("button", { type: "button", autofocus: true }, "Close");
  const large = element("img", { src: picture.src, alt: picture.alt });
  const frame = element("div", { tabIndex: 0, role: "group", ariaLabel: "Figure" }, large);
  const dialog = element("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" }, close, frame);
  dialog.addEventListener("click", () => dialog.close());
  // Sphinx takes Escape for itself.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

for (const picture of document.querySelectorAll("article :is(.book-figure, .exercise, .cell_output) img")) {
  const link = picture.closest("a") ?? element("a", { href: picture.src });
  if (!link.contains(picture)) {
    picture.replaceWith(link);
    link.append(picture);
  }
  link.classList.add("enlarge");
  link.title = "Enlarge";
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    enlarge(picture);
  });
}
