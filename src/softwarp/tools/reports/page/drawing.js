"use strict";
// The pictures. Text only ever becomes a text node.
const WIDTH = 520, SECTOR = 32, BANKS = 32;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    typeof value === "function" ? node.addEventListener(name, value) : node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) node.append(child);
  return node;
}
const element = (name, attributes = {}, ...children) => build(document.createElement(name), attributes, children);
const shape = (name, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const picture = (height, label, ...children) =>
  shape("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": label }, children);
const box = (x, y, width, height, style, tip) =>
  shape("rect", { x, y, width, height, class: style }, tip ? shape("title", {}, tip) : []);
const stroke = (x1, y1, x2, y2, style, tip) =>
  shape("line", { x1, y1, x2, y2, class: style }, tip ? shape("title", {}, tip) : []);
const label = (x, y, text, anchor = "start") => shape("text", { x, y, "text-anchor": anchor }, text);

// The lanes along the top, each with a line to where `targetOf` puts its address.
function drawLanes(request, targetOf) {
  const step = WIDTH / request.offsets.length;
  return [label(0, 10, `lanes 0 to ${request.offsets.length - 1}`), request.offsets.map((offset, lane) =>
    offset === null ? box(lane * step + 1, 16, step - 2, 12, "cell", `lane ${lane} is off`) : [
      box(lane * step + 1, 16, step - 2, 12, "used", `lane ${lane}: offset ${offset}`),
      stroke((lane + .5) * step, 28, targetOf(offset), 84, "link")])];
}

function unitsOf(offset, size, unit) {
  const first = Math.floor(offset / unit);
  return Array.from({ length: Math.floor((offset + size - 1) / unit) - first + 1 }, (_, i) => first + i);
}

function drawSectors(request) {
  const active = request.offsets.filter(offset => offset !== null);
  const sectors = [...new Set(active.flatMap(offset => unitsOf(offset, request.size, SECTOR)))].sort((a, b) => a - b);
  const step = WIDTH / Math.max(sectors.length, 4), scale = (step - 2) / SECTOR;
  const placeOf = offset => sectors.indexOf(Math.floor(offset / SECTOR)) * step + 1 + offset % SECTOR * scale;
  const caption = `${sectors.length} sectors of 32 bytes; the coloured bytes are used`;
  return picture(124, caption, drawLanes(request, placeOf),
    sectors.map((sector, i) => box(i * step + 1, 84, step - 2, 22, "cell", `sector at offset ${sector * SECTOR}`)),
    active.map(offset => box(placeOf(offset), 84, request.size * scale, 22, request.wasted ? "clash" : "used")),
    label(0, 120, caption));
}

// Lanes are served in groups, and only those of one group can conflict. This shows the worst group.
function drawBanks(request) {
  const together = Math.max(1, BANKS >> Math.ceil(Math.log2(Math.ceil(request.size / 4))));
  let worst = null;
  for (let first = 0; first < request.offsets.length; first += together) {
    const banks = Array.from({ length: BANKS }, () => new Set());
    for (const offset of request.offsets.slice(first, first + together))
      for (const word of offset === null ? [] : unitsOf(offset, request.size, 4)) banks[word % BANKS].add(word);
    const passes = Math.max(...banks.map(words => words.size));
    if (!worst || passes > worst.passes) worst = { first, banks, passes };
  }
  const { first, banks, passes } = worst, step = WIDTH / BANKS, row = Math.min(12, 96 / passes);
  const offsets = request.offsets.map((offset, lane) => lane >= first && lane < first + together ? offset : null);
  const caption = `banks 0 to 31: lanes ${first} to ${first + together - 1} take ${passes} pass${passes > 1 ? "es" : ""}`;
  return picture(104 + passes * row, caption,
    drawLanes({ offsets }, offset => (Math.floor(offset / 4) % BANKS + .5) * step),
    banks.map((words, bank) => [box(bank * step + 1, 84, step - 2, passes * row, "cell"), [...words].map((word, i) =>
      box(bank * step + 1, 84 + i * row, step - 2, row - .6, i ? "clash" : "used", `bank ${bank}: offset ${4 * word}`))]),
    label(0, 100 + passes * row, caption));
}

// Both axes are logarithmic. A kernel is a vertical line, since its speed is not known.
function drawRoofline(kernels, chosen, gpus) {
  const [left, right, top, bottom, least, most] = [44, WIDTH - 78, 16, 200, 1 / 32, 512];
  const x = intensity => left + (right - left) * Math.log(Math.min(Math.max(intensity, least), most) / least) / Math.log(most / least);
  const y = teraflops => bottom - (bottom - top) * (Math.log10(teraflops) + 2) / 4;
  let labelled = -Infinity;
  return picture(236, "Arithmetic intensity on the rooflines of some GPUs",
    [.01, .1, 1, 10, 100].map(n => [stroke(left, y(n), right, y(n), "grid"), label(left - 5, y(n) + 4, `${n}`, "end")]),
    [1 / 16, .25, 1, 4, 16, 64, 256].map(n => label(x(n), bottom + 15, n < 1 ? `1/${1 / n}` : `${n}`, "middle")),
    label(left + 6, 11, "TFLOP/s"), label((left + right) / 2, 232, "floating-point operations per byte of global memory", "middle"),
    Object.entries(gpus).sort((a, b) => b[1][0] - a[1][0]).map(([name, [peak, bandwidth]]) => {
      const corners = [[least, least * bandwidth / 1000], [1000 * peak / bandwidth, peak], [most, peak]];
      labelled = Math.max(y(peak) + 4, labelled + 12);
      return [shape("polyline", { class: "roof", points: corners.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }), label(right + 5, labelled, name)];
    }),
    kernels.filter(kernel => kernel.counters.flops).map(kernel => {
      const intensity = kernel.counters.global_bytes ? kernel.counters.arithmetic_intensity : most;
      return stroke(x(intensity), top, x(intensity), bottom, kernel === chosen ? "mark chosen" : "mark", kernel.kernel);
    }));
}
