// Search by place: a section, box, figure or API entry. A hit's address ends in ?find=QUERY#PLACE,
// and its page marks the words and shows the passage. Stemmer, stopwords and Search are Sphinx's.
"use strict";

{
  const SHOWN = 50; // hits at a time
  const EXCERPT = 36; // words
  const WORD = /\d+(?:\.\d+)+|[\p{L}\p{N}]+/gu; // the number of a theorem is one word
  const REPEATS = /\/(figures\/|labs\/|note$)/; // pages that say again what a chapter has said

  const stems = new Map();
  const stem = (word) => stems.get(word) ?? stems.set(word, new Stemmer().stemWord(word)).get(word);
  // Of formulas only a lone symbol counts, as in "k-gram". The pages write "Fig." for "Figure".
  const words = (text) => text
    .replace(RegExp(FORMULA, "g"), (formula) => ` ${formula.match(/^..\\?(\w+)..$/)?.[1] ?? ""} `)
    .toLowerCase().replace(/\bfig\b/g, "figure").match(WORD) ?? [];

  // A long word also finds those that start with it. M1 never finds M10.
  const same = (term, word) =>
    stem(term) === stem(word) || (/^\D{5,}$/.test(term) && word.startsWith(term));

  const telling = (phrase) => {
    const rare = phrase.filter((word) => !stopwords.includes(word));
    return rare.length ? rare : phrase;
  };

  const parse = (typed) => {
    const phrase = words(typed);
    const terms = telling(phrase);
    const has = (list) => terms.filter((term) => list.some((word) => same(term, word)));
    // A point for each term, and as many again if they stand as they were typed.
    const fit = (text) => {
      const list = words(text);
      const exact = ` ${list.join(" ")} `.includes(` ${phrase.join(" ")} `);
      return has(list).length * (exact ? 2 : 1);
    };
    const is = (text) => telling(words(text)).map(stem).join(" ") === terms.map(stem).join(" ");
    const best = (items, text) => {
      const fits = items.map((item) => fit(text(item)));
      return items[fits.indexOf(Math.max(...fits))];
    };
    const mark = (root) => replaceText(root, WORD, (word) =>
      has(words(word)).length && element("span", { className: "highlighted" }, word));
    return { typed: typed.trim().toLowerCase(), terms, has, fit, is, best, mark };
  };

  const score = (query, page, { kind, title, passages, terms }) => {
    const heading = words(title);
    if (query.has([...heading, ...passages.flatMap(words)]).length < query.terms.length) return 0;
    const fits = passages.map(query.fit);
    const named = query.fit(title) * (1 + 1 / Math.max(1, heading.length));
    const often = Math.log1p(fits.filter(Boolean).length) / 4;
    const points = 2 * named + Math.max(0, ...fits) + often;
    // An API entry leads only when it is asked for as it is spelt.
    if (kind === "api") return title.toLowerCase().includes(query.typed) ? points : points / 2;
    // The book stresses a term where it defines it.
    const defined = kind !== "claim" && !query.typed.includes("_") && terms.some(query.is);
    return (points + (defined ? 20 * query.terms.length : 0)) * (REPEATS.test(page) ? 0.5 : 1);
  };

  const excerpt = (query, { title, passages, terms }) => {
    const term = terms.find(query.is);
    const named = query.has(words(title)).length === query.terms.length;
    const sentences = passages.filter((text) => !text.startsWith("\\["));
    const passage = sentences.find((text) => term && text.includes(term)) ??
      (named ? sentences[0] : query.best(sentences, String)) ?? "";
    const tokens = passage.match(/(?:\\\(.*?\\\)|\S)+/g) ?? [];
    const first = tokens.findIndex((token) => query.has(words(token)).length);
    const start = Math.max(0, Math.min(first - EXCERPT / 3, tokens.length - EXCERPT));
    const end = start + EXCERPT;
    return `${start ? "… " : ""}${tokens.slice(start, end).join(" ")}${end < tokens.length ? " …" : ""}`;
  };

  const list = async (typed) => {
    const query = parse(typed);
    const hits = Object.entries(await allPlaces()).flatMap(([page, places]) => places.map((place) => ({
      href: `${page}.html?${new URLSearchParams({ find: typed })}#${place.anchor}`,
      within: place === places[0] ? "" : places[0].title,
      score: score(query, page, place),
      place,
    }))).filter((hit) => hit.score).sort((a, b) => b.score - a.score);

    const status = hits.length === 1 ? "One place matches." : `${hits.length || "No"} places match.`;
    const items = element("ul", { className: "search" });
    const more = element("button", { type: "button", className: "more-hits" }, "Show more");
    const show = () => {
      for (const { href, within, place } of hits.splice(0, SHOWN)) {
        const context = element("p", { className: "context" }, ...prose(excerpt(query, place)));
        query.mark(context);
        const page = element("span", { className: "within" }, ...prose(within));
        const link = element("a", { href }, ...prose(place.title));
        if (place.kind === "api") allowNameBreaks(link);
        items.append(element("li", {}, link, " ", page, context));
      }
      more.hidden = !hits.length;
      typeset(items);
    };
    more.addEventListener("click", show);
    const summary = element("p", { className: "search-summary", role: "status" }, status);
    document.getElementById("search-results").replaceChildren(summary, items, more);
    show();
  };
  if (DOCUMENTATION_OPTIONS.pagename === "search") Search.performSearch = list;

  document.addEventListener("laid-out", () => {
    const typed = new URLSearchParams(location.search).get("find");
    const target = document.querySelector("article :target");
    if (!typed || !target) return;
    const query = parse(typed);
    query.mark(document.querySelector("article"));
    const place = target.matches("dt") ? target.parentElement : target;
    place.querySelector(":scope.toggle-hidden .toggle-button")?.click();
    const PLACES = "section:has(> :is(h1, h2, h3, h4)), .admonition[id], .proof-text, figure, dl.py, .citation";
    const own = [...place.querySelectorAll("h1, h2, h3, h4, dt, p, pre, tr")]
      .filter((node) => node.closest(PLACES) === place && node.offsetParent);
    const term = own.flatMap((node) => [...node.querySelectorAll("em, strong")]).find((node) => query.is(node.textContent));
    const found = (term ?? query.best(own, (node) => node.textContent))?.querySelector(".highlighted");
    if (arriving && found?.getBoundingClientRect().bottom > 0.8 * innerHeight) {
      found.scrollIntoView({ block: "center", behavior: "instant" });
    }
  });
}
