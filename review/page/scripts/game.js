// A walk through an explored graph, at #NAME/START/EVENT/EVENT... packing.py gives the format.
import { addressOf, recalled, remember } from "./address.js";
import { $, all, data, element, prose, showOnly } from "./dom.js";
import { rowsOf } from "./watch.js";

const FACTS = 3;

const numberOf = (letters) =>
  [...letters].reduce((sum, each) => sum * 26 + parseInt(each, 36) - 10, 0);

export class Game {
  constructor(name, [word, ...words]) {
    Object.assign(this, data.games[name], { name, view: "play", subject: 0, article: $("game") });
    const [start, , node] = this.starts.find(([each]) => each === word) ?? this.starts[0];
    this.past = [this.arrival({ word: start, to: node, fired: [], broken: [] })];
    for (const next of words) {
      const move = this.moves().find((each) => each.word === next && each.to < this.nodes.length);
      if (!move) break;
      this.past.push(this.arrival(move));
    }
    this.at = this.past.length - 1;
    this.isWhole = (word ?? start) === start && this.at === words.length;
    this.now = this.past.at(-1);
    this.before = this.past.at(-2) ?? this.now;
    this.count = `Step ${this.at}`;
  }

  numbers(node) {
    return this.nodes[node].match(/[A-Z]*[a-z]/g).map(numberOf);
  }

  value(number) {
    const stored = this.values[number];
    return Array.isArray(stored) ? stored.map((part) => this.value(part)) : stored;
  }

  arrival(move) {
    const facts = this.numbers(move.to).slice(0, FACTS).map((number) => this.value(number));
    return { ...move, facts };
  }

  // An event that can come in several ways is `event`, `event~2` and so on in the address.
  moves() {
    const [offered, ...targets] = this.numbers(this.past.at(-1).to).slice(FACTS);
    const moves = [];
    for (const [event, isFault, sentence, fired, broken] of this.value(offered)) {
      const earlier = moves.filter((move) => move.event === event).length;
      const word = earlier ? `${event}~${earlier + 1}` : event;
      moves.push({ word, event, isFault, sentence, fired, broken, to: targets[moves.length] });
    }
    return moves;
  }

  address(at, ...more) {
    return addressOf([this.name, ...this.past.slice(0, at + 1).map(({ word }) => word), ...more]);
  }

  // The run as far as it was played, before any steps back.
  get furthest() {
    const [here, known] = [this.address(this.at), recalled(`furthest ${this.name}`)];
    return known?.startsWith(`${here}/`) ? known : here;
  }

  get links() {
    const ahead = this.furthest.split("/")[this.at + 2];
    return {
      restart: this.at && this.address(0),
      back: this.at && this.address(this.at - 1),
      next: ahead && `${this.address(this.at)}/${ahead}`,
    };
  }

  // Returns what should be in view.
  show() {
    remember([`furthest ${this.name}`], this.furthest);
    remember(["latest", this.name], this.address(this.at));
    showOnly(all("[data-game]"), (part) => part.dataset.game === this.name);
    for (const link of all("[data-start]")) {
      link.setAttribute("aria-current", link.dataset.start === this.past[0].word);
    }
    $("trail").replaceChildren(...this.past.slice(1).map((move, at) => this.step(move, at + 1)));
    const broken = this.now.broken.map((rule) => element("li", {}, ...prose(rule)));
    $("objections").lastElementChild.replaceChildren(...broken);
    $("objections").hidden = !broken.length;
    const moves = this.moves();
    for (const [list, areFaults] of [[$("usual"), false], [$("faults"), true]]) {
      const offered = moves.filter((move) => move.isFault === areFaults);
      list.lastElementChild.replaceChildren(...offered.map((move) => this.offer(move)));
      list.hidden = !offered.length;
    }
    $("stuck").hidden = moves.length > 0;
    return this.at ? [$("trail").lastElementChild, moves.length ? $("moves") : $("stuck")] : [];
  }

  step({ sentence, fired, isFault }, at) {
    const link = element("a", { className: "sentence", href: this.address(at) }, `${at}. `);
    link.append(...prose(sentence));
    const rows = rowsOf(this.subject, fired).map((row) => row.cloneNode(true));
    const step = element("li", { className: isFault ? "fault" : "" }, link);
    step.append(element("ul", { className: "fired" }, ...rows));
    step.setAttribute("aria-current", at === this.at && "step");
    return step;
  }

  offer({ word, event, sentence, to }) {
    const link = element("a", {}, ...prose(sentence));
    link.dataset.event = event;
    if (to < this.nodes.length) link.href = this.address(this.at, word);
    else link.append(" (left out of this page)");
    return link;
  }
}
