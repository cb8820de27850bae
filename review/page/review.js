// Shows what was exported, and knows no rule of the machines.
const $ = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const data = JSON.parse($("data").textContent);

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// A scene has a design, and the positions up to the present. Each holds `facts` and `fired`.
class Story {
  constructor(name) {
    Object.assign(this, data.stories[name], { article: $(name), at: 0 });
  }
  get past() { return this.positions.slice(0, this.at + 1); }
  get hasNext() { return this.at < this.positions.length - 1; }
  back() { this.at -= 1; }
  show() {
    all("li", this.article).forEach((step, index) => {
      step.classList.toggle("current", index + 1 === this.at);
      step.classList.toggle("future", index + 1 > this.at);
      step.onclick = () => { this.at = index + 1; show(); };
    });
    this.article.querySelector(".breaks").classList.toggle("future", this.hasNext);
  }
}

class Game {
  constructor(name) {
    Object.assign(this, data.games[name], { article: $("game"), design: data.design });
    const start = this.starts.at($("partial").checked ? -1 : 0);
    this.past = [this.position(start, { fired: [], broken: [] })];
  }
  position(node, move) {
    const facts = this.nodes[node].slice(0, 3).map((number) => this.values[number]);
    return { ...move, node, facts };
  }
  *moves() {
    const edges = this.nodes[this.past.at(-1).node].slice(3);
    for (let at = 0; at < edges.length; at += 2) {
      const [event, fault, sentence, fired, broken] = this.values[edges[at]];
      yield { event, fault, sentence: sentence.replaceAll("`", ""), fired, broken, to: edges[at + 1] };
    }
  }
  button(move) {
    const button = element("button", move.sentence, move.fault ? "fault" : "");
    button.dataset.event = move.event;
    button.disabled = move.to >= this.nodes.length;
    button.onclick = () => {
      this.past.push(this.position(move.to, move));
      show();
      all("#moves button")[0]?.focus({ preventScroll: true });
    };
    return button;
  }
  back() { this.past.pop(); }
  show() {
    const moves = [...this.moves()].sort((a, b) => Boolean(a.fault) - Boolean(b.fault));
    const { broken } = this.past.at(-1);
    const cut = this.complete ? "" : " The graph is too large for this page: long runs stop early.";
    $("bounds").textContent = `Bounds: ${this.bounds}.${cut}`;
    $("choice").hidden = this.starts.length === 1;
    $("moves").replaceChildren(...moves.map((move) => this.button(move)));
    $("stuck").textContent = moves.length ? "" : "The run ends here.";
    $("broken").textContent = broken.length ? ["This breaks:", ...broken].join("\n• ") : "";
    $("trail").replaceChildren(...this.past.slice(1).map(({ sentence, fired }) => {
      const line = element("li", `${sentence} `);
      line.append(element("code", fired.join(", ")));
      return line;
    }));
  }
}

function showFacts(list, now, before) {
  list.replaceChildren(...now.map(([name, value], at) => {
    const pair = element("div", "", before[at]?.[1] === value ? "" : "changed");
    pair.append(element("dt", name), element("dd", value));
    return pair;
  }));
}

function lightUp(design, states, fired) {
  const active = (holder, state) =>
    states.some(([machine, name]) => machine === holder.dataset.machine && name === state);
  for (const chip of all(".strip span")) {
    chip.classList.toggle("active", active(chip.parentElement, chip.textContent));
  }
  for (const figure of all("figure")) {
    figure.hidden = figure.dataset.design !== design;
    for (const node of all(".state", figure)) {
      node.classList.toggle("active", active(figure, nameIn(node.querySelector("text"))));
    }
    reveal(figure);
    for (const name of all('text[font-weight="bold"][font-size^="13"]', figure)) {
      name.classList.toggle("fired", fired.includes(nameIn(name)));
    }
  }
}

// Unlike `scrollIntoView`, this leaves the page where it is.
function reveal(figure) {
  const state = figure.querySelector(".active")?.getBoundingClientRect();
  const frame = figure.getBoundingClientRect();
  if (state && (state.top < frame.top || state.bottom > frame.bottom)) {
    figure.scrollTop += (state.top + state.bottom - frame.top - frame.bottom) / 2;
  }
}

function nameIn(text) {
  return text.textContent.replace(/^[●↻]\s/, "");
}

function show() {
  const { past } = scene;
  const now = past.at(-1), before = past.at(-2) ?? now;
  for (const article of all("article")) article.hidden = article !== scene.article;
  scene.show();
  lightUp(scene.design, now.facts[0], now.fired);
  showFacts($("budget"), now.facts[1], before.facts[1]);
  showFacts($("record"), now.facts[2], before.facts[2]);
  $("owner").textContent = scene.design;
  $("back").disabled = past.length === 1;
  $("next").disabled = !scene.hasNext;
  $("next").hidden = scene instanceof Game;
}

function start() {
  const name = $("scene").value;
  scene = name in data.stories ? new Story(name) : new Game(name);
  show();
}

function step(move) {
  move();
  show();
  scene.article.querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

let scene;
$("scene").onchange = $("partial").onchange = $("restart").onclick = start;
$("back").onclick = () => step(() => scene.back());
$("next").onclick = () => step(() => (scene.at += 1));
document.onkeydown = ({ key, target, altKey, metaKey }) => {
  if (altKey || metaKey || target === $("scene")) return;
  ({ ArrowLeft: $("back"), ArrowRight: $("next") })[key]?.click();
};
for (const link of all("[data-open]")) {
  link.onclick = () => { $("scene").value = link.dataset.open; start(); };
}
for (const figure of all("figure")) {
  figure.onclick = () => { figure.classList.toggle("large"); show(); };
  figure.onkeydown = ({ key }) => key === "Enter" && figure.click();
}
start();
