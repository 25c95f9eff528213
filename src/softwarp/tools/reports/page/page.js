// The tables, and what choosing in them shows.
const { kernels, gpus, names } = JSON.parse(document.getElementById("data").textContent);
const show = (id, ...children) => document.getElementById(id).replaceChildren(...children.flat(Infinity));
const whole = number => (number ?? 0).toLocaleString("en");
const counter = name => counted => counted.counters[name] ?? 0;
const sectors = counted => counter("global_bytes")(counted) / SECTOR;
const issued = counter("warp_instructions");
const largest = numbers => numbers.reduce((a, b) => Math.max(a, b), 1);

const COLUMNS = [
  ["Kernel", kernel => kernel.kernel],
  ["Launches", kernel => kernel.launches],
  ["Warp instructions", issued],
  ["Lanes on", counter("lane_utilisation"), share => `${Math.round(100 * share)}%`],
  ["Sectors", sectors],
  ["Wasted sectors", counter("global_wasted_sectors")],
  ["Bank conflicts", counter("shared_bank_conflicts")],
  ["Divergent branches", counter("divergent_branches")],
  ["FLOP per byte", counter("arithmetic_intensity"), ratio => `${+ratio.toPrecision(3)}`],
];

// Sorting moves the rows and choosing only marks them, so that the keyboard's focus stays.
function showKernels() {
  const rows = new Map(kernels.map(kernel => [kernel, element("tr", {},
    element("td", {}, element("button", { click: () => choose(kernel) }, kernel.kernel)),
    COLUMNS.slice(1).map(([, value, format = whole]) => element("td", {}, format(value(kernel)))))]));
  const body = element("tbody", {}, [...rows.values()]);
  const headings = COLUMNS.map(([name], i) => element("th", { scope: "col" }, element("button", { click: () => sort(i) }, name)));

  function sort(column) {
    const before = headings[column].getAttribute("aria-sort"), value = COLUMNS[column][1];
    const ascending = before ? before === "descending" : column === 0;
    headings.forEach(heading => heading.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const order = (a, b) => ((value(a) > value(b)) - (value(a) < value(b))) * (ascending ? 1 : -1);
    body.replaceChildren(...[...kernels].sort(order).map(kernel => rows.get(kernel)));
  }
  function choose(chosen) {
    for (const [kernel, row] of rows) row.querySelector("button").setAttribute("aria-pressed", kernel === chosen);
    showKernel(chosen);
  }
  show("kernels", element("table", {}, element("thead", {}, element("tr", {}, headings)), body));
  sort(2);
  choose(kernels.reduce((a, b) => largest(b.lines.map(l => l.waste)) > largest(a.lines.map(l => l.waste)) ? b : a));
}

function showRequest(instruction, request) {
  show("request", element("h2", {}, `One ${request.memory} ${request.action}: block (${request.block.join(", ")}), warp ${request.warp}`),
    element("p", {}, element("code", {}, instruction.text)), (request.memory === "global" ? drawSectors : drawBanks)(request));
}

function instructionTable(line) {
  const headings = ["Instruction", "Warps", "Threads", "Sectors", "Conflicts", "Request"];
  const values = [issued, counter("thread_instructions"), sectors, counter("shared_bank_conflicts")];
  return element("table", {}, element("tr", {}, headings.map(name => element("th", { scope: "col" }, name))),
    line.instructions.map(instruction => element("tr", {},
      element("td", { title: instruction.position }, element("code", {}, instruction.text)),
      values.map(value => element("td", {}, value(instruction) ? whole(value(instruction)) : "")),
      element("td", {}, instruction.requests.map(request => [
        element("button", { click: () => showRequest(instruction, request) }, request.memory === "global" ? "sectors" : "banks"), " "])))));
}

function lineView(line, mostIssued, mostWasted) {
  const bar = share => element("i", { style: `width: ${100 * share}%` });
  const view = element("details", {}, element("summary", { class: "line" }, element("span"), element("span", {}, `${line.line ?? ""}`),
    element("span", { class: "heat" }, bar(issued(line) / mostIssued), bar(line.waste / mostWasted)),
    element("code", {}, line.text || line.instructions.map(each => each.text).slice(0, 8).join("\n")),
    element("span", { class: "faint" }, whole(issued(line))),
    line.advice.map(text => element("span", { class: "advice" }, text))));
  view.addEventListener("toggle", () => view.append(instructionTable(line)), { once: true });
  return view;
}

function fileView(kernel, file, ...most) {
  const lines = kernel.lines.filter(line => line.file === file), ran = new Set(lines.map(line => line.line));
  const context = Object.hasOwn(kernel.context, file) ? Object.entries(kernel.context[file]) : [];
  const others = context.filter(([number]) => !ran.has(+number)).map(([number, text]) => [+number,
    element("div", { class: "line faint" }, element("span"), element("span", {}, number), element("span"), element("code", {}, text))]);
  const views = [...lines.map(line => [line.line ?? 0, lineView(line, ...most)]), ...others];
  return [element("h3", {}, new Map(names).get(file)), element("div", {}, views.sort((a, b) => a[0] - b[0]).map(([, view]) => view))];
}

function showKernel(kernel) {
  const { lines, counters } = kernel, most = [largest(lines.map(issued)), largest(lines.map(line => line.waste))];
  const mix = Object.entries(counters).filter(([name, count]) => count && /^(?!warp|thread).*_instructions$/.test(name));
  show("source", element("h2", {}, kernel.kernel),
    element("p", { class: "faint" }, "Instructions: ", mix.sort((a, b) => b[1] - a[1]).map(([name, count]) =>
      `${Math.round(100 * count / issued(kernel))}% ${name.split("_")[0]}`).join(", "),
      ". The upper bar is a line's instructions, and the lower its waste. Open a line to see them."),
    [...new Set(lines.map(line => line.file))].map(file => fileView(kernel, file, ...most)));
  const requests = lines.flatMap(line => line.instructions).flatMap(each => each.requests.map(request => [each, request]));
  const waste = ([each, request]) => request.wasted * issued(each);
  requests.length ? showRequest(...requests.reduce((a, b) => waste(b) > waste(a) ? b : a)) : show("request");
  show("roofline", element("h2", {}, "Roofline"), drawRoofline(kernels, kernel, gpus), element("p", { class: "faint" }, counters.flops
    ? `The solid line is this kernel: ${whole(counters.flops)} operations on ${whole(counters.global_bytes)} bytes, as if there were no caches.`
    : "This kernel does no floating-point arithmetic."));
}

kernels.length ? showKernels() : show("kernels", element("p", {}, "No kernel was profiled."));
