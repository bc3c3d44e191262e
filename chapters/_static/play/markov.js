// Part II: run a construction's exported weights on a typed sequence.
"use strict";

TwoHeads.play("markov", (root, data) => {
  const { html, svg, remember, LONGEST } = TwoHeads;

  // A matrix is a list of [row, column, value].
  const zeros = (size) => new Array(size).fill(0);
  const plus = (a, b) => a.map((x, i) => x + b[i]);
  const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
  function times(matrix, x, size = x.length) {
    const y = zeros(size);
    for (const [i, j, value] of matrix) y[i] += value * x[j];
    return y;
  }
  function row(matrix, index, size) {
    const y = zeros(size);
    for (const [i, j, value] of matrix) if (i === index) y[j] = value;
    return y;
  }
  function softmax(scores) {
    const top = Math.max(...scores);
    const weights = scores.map((score) => Math.exp(score - top));
    const total = weights.reduce((a, b) => a + b);
    return weights.map((weight) => weight / total);
  }
  function mlpStep(h, { weight, bias }) {
    const z = plus(times(weight, h), bias).map((x) => Math.max(x, 0));
    const norm = Math.max(Math.hypot(...z), 1e-12);
    return plus(h, z.map((x) => x / norm));
  }

  function forward(model, tokens, kappa) {
    const { width } = model;
    const skip = Number(model.start); // a start token is the symbol S, and is not drawn
    const oneHot = (token) => zeros(model.symbols + skip).map((_, s) => Number(s === token));
    const input = model.start ? [model.symbols, ...tokens] : tokens;
    let stream = input.map((token) => times(model.embedding, oneHot(token), width));
    const maps = model.layers.map((layer, depth) => {
      const x = stream;
      const scale = depth === model.layers.length - 1 ? kappa / data.kappa : 1;
      const [first] = layer.heads.map((head) => {
        const read = (name, n, i) =>
          plus(times(head[name], x[i]), row(head[`${name}_positions`], n - i, width));
        const map = x.map((h, n) => {
          const query = times(head.query, h).map((q, i) => (i === model.prior ? q : scale * q));
          return softmax(x.slice(0, n + 1).map((_, i) => dot(query, read("key", n, i))));
        });
        stream = stream.map((h, n) =>
          map[n].map((weight, i) => read("value", n, i).map((v) => weight * v)).reduce(plus, h),
        );
        return map;
      });
      stream = stream.map((h) => layer.steps.reduce(mlpStep, h));
      return first.slice(skip).map((weights) => weights.slice(skip));
    });
    const logits = times(model.readout, stream.at(-1), model.symbols);
    return { maps, prediction: logits.map((x) => Math.max(x, 0)) };
  }

  // The positions whose k preceding symbols are the last k.
  const matchesOf = (tokens, k) =>
    [...tokens.keys()].filter(
      (i) => i >= k && tokens.slice(-k).every((token, j) => token === tokens[i - k + j]),
    );

  // An emoji or an accented letter may span several code points.
  const characters = (string) =>
    Intl.Segmenter ? Array.from(new Intl.Segmenter().segment(string), (part) => part.segment) : [...string];

  const KINDS = {
    "one-head": { name: "The paper's model", reads: "weighed by lag" },
    "attention-only": { name: "Attention only", reads: "weighed by symbol" },
    "plain-2": { name: "Plain, 2 heads", reads: "in the first head" },
    "plain-3": { name: "Plain, 3 heads", reads: "in the first head" },
    "plain-4": { name: "Plain, 4 heads", reads: "in the first head" },
  };

  // As `twoheads kgram` reads a sequence: several words are a symbol each, and one word is spelt out.
  function parse(string) {
    const words = string.normalize().replaceAll("\u200b", "").split(/[\s,;]+/).filter(Boolean);
    return words.length > 1 ? { all: words, unit: "words" } : { all: words.flatMap(characters), unit: "symbols" };
  }

  // A map has room for one character a symbol: its first, or its number if two begin alike.
  function marksOf(alphabet) {
    const initials = alphabet.map((symbol) => characters(symbol)[0]);
    return new Set(initials).size === alphabet.length ? initials : alphabet.map((_, s) => String(s + 1));
  }

  // It is square whatever the sequence, even an empty one, so that typing moves nothing.
  function picture(title, map, labels, marked, note) {
    const size = Math.max(labels.length, 10) + 1.1;
    const label = (x, y, text) =>
      svg("text", { x, y, "font-size": 0.8, "text-anchor": "middle" }, text);
    const square = (n, i, style) =>
      svg("rect", { x: i + 1.04, y: n + 1.04, width: 0.92, height: 0.92, ...style });
    const cells = map.flatMap((weights, n) =>
      weights.map((weight, i) =>
        square(n, i, { fill: "var(--two)", "fill-opacity": 0.06 + 0.94 * weight, "data-weight": weight }),
      ),
    );
    const outline = { fill: "none", stroke: "var(--one)", "stroke-width": 0.13 };
    return html(
      "div",
      { class: "map" },
      html("strong", {}, title),
      svg(
        "svg",
        { viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": title },
        labels.flatMap((mark, i) => [label(i + 1.5, 0.75, mark), label(0.45, i + 1.78, mark)]),
        cells,
        marked.map((i) => square(labels.length - 1, i, outline)),
      ),
      html("p", { class: "note" }, note),
    );
  }

  const text = html("input", {
    id: "play-sequence", type: "text", value: "CBAADBCBAABCABDABCCBAAB", maxlength: LONGEST,
    autocapitalize: "off", autocorrect: "off", spellcheck: "false", "aria-describedby": "play-limits",
  });
  const limits = html("span", { id: "play-limits", role: "status" });
  const orders = [...new Set(data.models.map((model) => model.order))];
  const order = html("select", {}, orders.map((k) => html("option", {}, String(k))));
  order.value = "2";
  const kinds = Object.entries(KINDS).map(([value, { name }]) => html("option", { value }, name));
  const kind = html("select", { "aria-label": "Construction" }, kinds);
  // The slider has a row to itself and its number a fixed width, so that dragging moves nothing else.
  const slider = html("input", { type: "range", min: 0, max: Math.log10(data.kappa), step: 0.1, value: 2.6 });
  const shown = html("span", { class: "kappa" });
  const answer = html("table", { class: "answer", "aria-label": "The probability of each next symbol" });
  const panels = html("div", { class: "panels" });
  root.append(
    html(
      "div",
      { class: "dock" },
      html("div", {},
        html("p", { class: "reading limits" }, html("label", { for: text.id }, "Sequence"), ": ", limits),
        text,
        html("div", { class: "controls" }, html("label", {}, "Order k", order), kind)),
      html("div", {}, html("label", { class: "wide" }, "Scale κ", slider, shown), answer),
    ),
    panels,
  );

  const rounded = (x) => Number(x.toPrecision(3)).toLocaleString("en");

  // The table always has a column for as many symbols as there may be.
  function tabulate(names, counted, predicted) {
    const columns = [...Array(data.symbols).keys()];
    const line = (title, name, shares) =>
      html("tr", {}, html("th", { scope: "row" }, title), columns.map((s) =>
        s < names.length ? html("td", { class: name }, shares?.[s].toFixed(4) ?? "–") : html("td")));
    const heading = (s) =>
      s < names.length ? html("th", { scope: "col", class: "symbol", title: names[s] }, names[s]) : html("td");
    answer.replaceChildren(
      html("tr", {}, html("th", { scope: "row" }, "Next"), columns.map(heading)),
      line("Counted", "counted", counted),
      line("Model", "model", predicted),
    );
  }

  function draw() {
    const { all, unit } = parse(text.value);
    const symbols = all.slice(-data.length);
    const alphabet = [...new Set(symbols)].sort();
    const k = Number(order.value);
    const kappa = 10 ** Number(slider.value);
    const titles = [`Layer 1: the previous ${k > 1 ? `${k} symbols` : "symbol"}`, "Layer 2: after each match"];
    shown.textContent = rounded(kappa);
    slider.setAttribute("aria-valuetext", shown.textContent);

    let problem = "";
    if (symbols.length <= k) problem = `order ${k} needs ${k + 1} ${unit}`;
    if (alphabet.length > data.symbols) problem = `over ${data.symbols} different ${unit}`;
    const size = all.length > data.length
      ? `only the last ${data.length} are read`
      : `${all.length} of at most ${data.length} ${unit}`;
    limits.textContent = problem || size;
    text.setAttribute("aria-invalid", Boolean(problem));
    if (problem) {
      tabulate(alphabet.slice(0, data.symbols));
      return panels.replaceChildren(...titles.map((title) => picture(title, [], [], [], `No map: ${problem}.`)));
    }

    const tokens = symbols.map((symbol) => alphabet.indexOf(symbol));
    const model = data.models.find(
      (each) => each.kind === kind.value && each.order === k && each.symbols >= alphabet.length,
    );
    const { maps, prediction } = forward(model, tokens, kappa);
    const matches = matchesOf(tokens, k);
    const added = model.prior ? 1 : 0;
    const votes = matches.length + added * model.symbols;
    const counted = prediction.map((_, s) => (matches.filter((i) => tokens[i] === s).length + added) / votes);
    const marks = marksOf(alphabet);
    const names = alphabet.map((symbol, s) => (symbol.startsWith(marks[s]) ? symbol : `${marks[s]}: ${symbol}`));
    if (added && names.length < model.symbols) names.push("other"); // which gets a count too
    tabulate(names, votes ? counted : null, prediction);

    const labels = tokens.map((token) => marks[token]);
    const last = maps[0].at(-1).map((weight, i) => `${weight.toFixed(3)}\u00a0on\u00a0${labels[i]}`);
    const weights = `Last row, ${KINDS[kind.value].reads}: ${last.slice(-k - 1, -1).join(", ")}.`;
    const proof = `The error is provably under 0.0001 from κ\u00a0=\u00a0${rounded(model.enough)}` +
      (model.enough > data.kappa ? ", past the slider's end." : ".");
    const account = votes
      ? `Matches, outlined in the last row: ${matches.length}. ` +
        (added ? "A start token, not drawn, adds one to each count. " : "") + proof
      : "The sequence's ending never occurred before, so there is no count. The model answers all the same.";
    panels.replaceChildren(
      picture(titles[0], maps[0], labels, [], weights),
      picture(titles[1], maps[1], labels, matches, account),
    );
  }

  remember(root, { sequence: text, order, construction: kind, "log-kappa": slider }, draw);
});
