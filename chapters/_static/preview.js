// Hovering over a link to a theorem, claim, figure, reference or API entry, or focusing it, shows
// what it says. The pointer can move onto the preview, and Escape closes it.
"use strict";

{
  const LINKS = "article a.reference.internal[href*='#']:not(.toctree-wrapper *)";
  const DELAY = 250; // milliseconds, so that a pointer may pass over a link, or cross to the preview
  const GAP = 8; // pixels
  const box = element("div", { id: "preview", role: "tooltip", hidden: true });
  document.body.append(box);
  let current, timer;

  const content = async (link) => {
    const [page, anchor] = link.href.slice(ROOT.href.length).split(/\.html.*#/);
    const place = (await allPlaces())[page]?.find((each) => each.anchor === anchor);
    // A claim's box in a chapter has just said what the ledger's would.
    if (!place || place.kind === "text" || link.closest(`[id="${anchor}"]`)) return [];
    const nodes = [element("p", { className: "title" }, ...prose(place.title))];
    if (place.kind === "figure") {
      nodes.push(element("img", { src: new URL(`_images/${anchor.split("fig-")[1]}.svg`, ROOT), alt: "" }));
    }
    const passages = place.kind === "theorem" ? place.passages : place.passages.slice(0, 1);
    return [...nodes, ...passages.map((text) => element("p", {}, ...prose(text)))];
  };

  // On the side of the link that has more room.
  const position = () => {
    const { top, bottom, left } = current.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const below = clientHeight - bottom > top;
    Object.assign(box.style, {
      left: `${Math.max(GAP, Math.min(left, clientWidth - box.offsetWidth - GAP))}px`,
      top: below ? `${bottom + GAP}px` : "auto",
      bottom: below ? "auto" : `${clientHeight - top + GAP}px`,
      maxHeight: `${(below ? clientHeight - bottom : top) - 2 * GAP}px`,
    });
  };

  const show = async (link) => {
    clearTimeout(timer);
    if (link === current) return;
    current?.removeAttribute("aria-describedby");
    current = link;
    box.hidden = true;
    const nodes = link ? await content(link) : [];
    if (link !== current || !nodes.length) return;
    box.replaceChildren(...nodes);
    box.hidden = false;
    link.removeAttribute("title"); // or the browser's own tip covers ours
    link.setAttribute("aria-describedby", box.id);
    position();
    await typeset(box);
  };

  document.addEventListener("pointerover", ({ target, pointerType }) => {
    clearTimeout(timer);
    if (pointerType === "touch" || box.contains(target)) return;
    // The page may scroll under a resting pointer, as the focus moves.
    const link = target.closest(LINKS) ?? document.querySelector(`${LINKS}:focus-visible[aria-describedby]`);
    timer = setTimeout(show, DELAY, link);
  });
  document.addEventListener("focusin", ({ target }) => {
    if (!box.contains(target)) show(target.matches(`${LINKS}:focus-visible`) ? target : null);
  });
  document.addEventListener("focusout", ({ target }) => target === current && !box.matches(":hover") && show(null));
  document.addEventListener("click", ({ target }) => box.contains(target) || show(null));
  document.addEventListener("scroll", () => box.hidden || position());
  // Sphinx and the theme would take Escape for themselves.
  window.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || box.hidden) return;
    event.stopPropagation();
    show(null);
  }, { capture: true });
}
