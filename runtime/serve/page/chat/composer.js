// The box in which a message is written, and its files.

import { $, element, icon } from "./dom.js";

const BASE64_GROWTH = 4 / 3;
const IME_KEY = 229; // Safari ends a composition before the Enter that confirms it

// `editing` is the unsent message that this is a copy of, which stays until the copy is sent.
const emptyDraft = () => ({ text: "", files: [], reading: 0, notice: "", editing: undefined });

export class Composer {
  #drafts = new Map(); // by chat
  #draft = emptyDraft(); // the open chat's, whose text is in the box
  #hasOpened = false;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    $("composer").onsubmit = (event) => event.preventDefault();
    $("text").onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY) return;
      event.preventDefault();
      if (!event.repeat) $("send").click();
    };
    $("text").oninput = () => {
      if (!$("text").value) this.#draft.editing = undefined;
      this.#fit();
    };
  }

  get isReading() {
    return this.#draft.reading > 0;
  }

  get notice() {
    return this.#draft.notice;
  }

  // What was typed while the page loaded belongs to the first chat.
  open(chat) {
    this.#draft.text = $("text").value;
    if (this.#hasOpened) this.#draft = this.#drafts.get(chat) ?? emptyDraft();
    this.#hasOpened = true;
    this.#drafts.set(chat, this.#draft);
    $("text").value = this.#draft.text;
    this.#draw();
  }

  forget(chat) {
    this.#drafts.delete(chat);
  }

  start(bodyBytes, onSend) {
    const attach = (files) => [...files].forEach((file) => this.#attach(file, bodyBytes));
    const takeFiles = (event, { files }) => files.length && (event.preventDefault(), attach(files));
    $("attach").onclick = () => $("picker").click();
    $("picker").onchange = () => {
      attach($("picker").files);
      $("picker").value = "";
    };
    // Text copied from a document comes with a picture of itself.
    $("text").onpaste = (event) => {
      if (!event.clipboardData.getData("text/plain")) takeFiles(event, event.clipboardData);
    };
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => void takeFiles(event, event.dataTransfer);
    $("composer").addEventListener("submit", () => {
      const text = $("text").value;
      const { files, editing } = this.#draft;
      const parts = text.trim() ? [...files, { type: "text", text }] : files;
      if (!parts.length) return;
      onSend(parts, editing);
      [$("text").value, this.#draft.editing] = ["", undefined];
      this.#show([]);
    });
  }

  // What is in the box already stays there.
  edit(id, parts) {
    if (id === this.#draft.editing) return $("text").focus();
    const texts = [$("text").value, ...parts.map(({ text }) => text)];
    [$("text").value, this.#draft.editing] = [texts.filter(Boolean).join("\n\n"), id];
    this.#show([...this.#draft.files, ...parts.filter(({ type }) => type === "file")]);
    $("text").focus();
  }

  #attach(file, bodyBytes) {
    const draft = this.#draft; // another may be open by the time that the file has been read
    if (file.size * BASE64_GROWTH > bodyBytes) return this.#show(draft.files, `${file.name} is too large to send.`);
    const reader = new FileReader();
    reader.onloadend = () => {
      const mediaType = file.type || "application/octet-stream";
      if (reader.error) draft.notice = `${file.name} could not be read.`;
      else draft.files = [...draft.files, { type: "file", mediaType, filename: file.name, url: reader.result }];
      draft.reading--;
      this.#draw();
    };
    draft.reading++;
    reader.readAsDataURL(file);
    this.#onChange();
  }

  #show(files, notice = "") {
    Object.assign(this.#draft, { files, notice });
    this.#draw();
  }

  #draw() {
    const chips = this.#draft.files.map((file) => {
      const remove = element("button", { type: "button", class: "icon", "aria-label": `Remove ${file.filename}` }, icon("close"));
      remove.onclick = () => {
        this.#show(this.#draft.files.filter((other) => other !== file));
        $("attach").focus();
      };
      return element("li", { class: "file" }, element("bdi", {}, file.filename), remove);
    });
    $("files").replaceChildren(...chips);
    this.#fit();
    this.#onChange();
  }

  #fit() {
    // The form keeps its height meanwhile, or the conversation above it would scroll.
    $("composer").style.minHeight = `${$("composer").offsetHeight}px`;
    $("text").style.height = "auto";
    $("text").style.height = `${$("text").scrollHeight}px`;
    $("composer").style.minHeight = "";
  }
}
