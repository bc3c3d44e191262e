// Part II: run a construction's exported weights on a typed sequence.
"use strict";

TwoHeads.play("markov", (root, data) => {
  const { html, svg } = TwoHeads;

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
    "one-head": { name: "The paper's", reads: "weighed by lag" },
    "attention-only": { name: "Attention only", reads: "weighed by symbol" },
    "plain-2": { name: "Plain, 2 heads", reads: "in the first head" },
    "plain-3": { name: "Plain, 3 heads", reads: "in the first head" },
    "plain-4": { name: "Plain, 4 heads (adds one)", reads: "in the first head" },
  };

  function picture(title, map, symbols, marked, ...notes) {
    const size = Math.max(symbols.length, 10) + 1;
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
        { viewBox: `0 0 ${size + 0.1} ${symbols.length + 1.1}`, role: "img", "aria-label": title },
        symbols.flatMap((symbol, i) => [label(i + 1.5, 0.75, symbol), label(0.45, i + 1.78, symbol)]),
        cells,
        marked.map((i) => square(symbols.length - 1, i, outline)),
      ),
      notes,
    );
  }

  const text = html("input", {
    type: "text", value: "CBAADBCBAABCABDABCCBAAB", size: 28, oninput: draw,
    autocomplete: "off", autocapitalize: "off", spellcheck: "false",
  });
  const orders = [...new Set(data.models.map((model) => model.order))];
  const order = html("select", { onchange: draw }, orders.map((k) => html("option", {}, String(k))));
  order.value = "2";
  const kinds = Object.entries(KINDS).map(([value, { name }]) => html("option", { value }, name));
  const kind = html("select", { onchange: draw }, kinds);
  // The slider has a row to itself and its number a fixed width, so that dragging moves nothing else.
  const slider = html("input", {
    type: "range", min: 0, max: Math.log10(data.kappa), step: 0.1, value: 2.6, oninput: draw,
  });
  const shown = html("span", { class: "kappa" });
  const status = html("p", { class: "readout", role: "status" });
  const panels = html("div", { class: "panels" });
  const answer = html("div", { class: "readout" });
  root.append(
    html(
      "div",
      { class: "controls" },
      html("label", {}, "Sequence", text),
      html("label", {}, "Order k", order),
      html("label", {}, "Construction", kind),
    ),
    panels,
    // Between the two things that it changes, so that a phone shows all three.
    html("label", { class: "slider" }, "Scale κ", slider, shown),
    answer, status,
  );

  function problemWith(symbols, alphabet, k) {
    if (symbols.length <= k) return `Too short: order ${k} needs at least ${k + 1} symbols.`;
    if (symbols.length > data.length) return `Too long: use at most ${data.length} symbols.`;
    if (alphabet.length > data.symbols) return `Use at most ${data.symbols} different symbols.`;
    return "";
  }

  function draw() {
    const symbols = text.value.normalize().split(/[\s,;\u200b]/).flatMap(characters);
    const alphabet = [...new Set(symbols)].sort();
    const k = Number(order.value);
    const kappa = 10 ** Number(slider.value);
    const rounded = (x) => Number(x.toPrecision(3)).toLocaleString("en");
    shown.textContent = rounded(kappa);
    slider.setAttribute("aria-valuetext", shown.textContent);
    panels.replaceChildren();
    answer.replaceChildren();
    status.textContent = problemWith(symbols, alphabet, k);
    if (status.textContent) return;

    const tokens = symbols.map((symbol) => alphabet.indexOf(symbol));
    const model = data.models.find(
      (each) => each.kind === kind.value && each.order === k && each.symbols >= alphabet.length,
    );
    const { maps, prediction } = forward(model, tokens, kappa);
    const matches = matchesOf(tokens, k);
    const context = symbols.slice(-k).join("");
    const added = model.prior ? 1 : 0;
    const votes = matches.length + added * model.symbols;
    status.textContent = votes
      ? `Earlier matches of ${context}: ${matches.length}, outlined in the last row. ` +
        (added ? "A start token, not drawn, adds one to each count. " : "") +
        `The proof guarantees an error under 0.0001 from κ = ${rounded(model.enough)}.`
      : `${context} never occurred before, so there is no count. The model answers all the same.`;
    const last = maps[0].at(-1).map((weight, i) => `${symbols[i]}\u00a0${weight.toFixed(3)}`);
    const weights = html("p", { class: "readout window" }, `Last row, ${KINDS[kind.value].reads}: ${last.slice(-k - 1, -1).join(", ")}`);
    panels.append(
      picture(`Layer 1: the previous ${k > 1 ? `${k} symbols` : "symbol"}`, maps[0], symbols, [], weights),
      picture("Layer 2: what followed a match", maps[1], symbols, matches),
    );
    const counted = (s) =>
      votes ? ((matches.filter((i) => tokens[i] === s).length + added) / votes).toFixed(4) : "–";
    const headings = ["Next", "Counted", "Model"].map((name) => html("th", { scope: "col" }, name));
    const rows = alphabet.map((symbol, s) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, symbol),
        html("td", { class: "counted" }, counted(s)),
        html("td", { class: "model" }, prediction[s].toFixed(4)),
      ),
    );
    answer.append(
      html("table", { class: "table" }, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows)),
    );
  }
  draw();
});
