// The server keeps nothing, so the answers live in this tab alone. A person's name reaches neither
// the address nor the title, which browsers keep in their history.
"use strict";

const form = document.querySelector("form");
const message = document.querySelector("#message");
const zones = [...form.querySelectorAll(".drop")];
const start = [...document.body.childNodes];
const tools = document.querySelector("#tools").content;
const chosen = new Map(zones.map((zone) => [zone, []])); // each file, with its path
let answers = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Choosing files

function choose(zone, files) {
  chosen.set(zone, files);
  const rows = [...new Set(files.map(({ path }) => path.split("/")[0]))].map((name) => {
    const others = files.filter(({ path }) => path.split("/")[0] !== name);
    const isFolder = files.some(({ path }) => path.startsWith(`${name}/`));
    const remove = { type: "button", ariaLabel: `Remove ${name}`, onclick: () => choose(zone, others) };
    const text = isFolder ? `${name} (a folder, files: ${files.length - others.length})` : name;
    return element("li", {}, element("span", {}, text), element("button", remove, "Remove"));
  });
  zone.querySelector("ul").replaceChildren(...rows);
  say("");
}

function add(zone, files) {
  // A file that is chosen again may have been corrected since.
  const paths = new Set(files.map(({ path }) => path));
  choose(zone, [...chosen.get(zone).filter(({ path }) => !paths.has(path)), ...files]);
}

async function filesBelow(entry) {
  if (entry.isFile) {
    return [{ file: await new Promise((...ends) => entry.file(...ends)), path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(...(await Promise.all(some.map(filesBelow))).flat());
  }
  return found;
}

for (const zone of zones) {
  for (const input of zone.querySelectorAll("input")) {
    input.onchange = () => {
      add(zone, [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
      input.value = "";
    };
  }
}

// A drop that misses would make the browser leave the page.
const zoneOf = (event) => (zones.length === 1 ? zones[0] : zones.find((zone) => zone.contains(event.target)));
const highlight = (over) => zones.forEach((zone) => zone.classList.toggle("over", zone === over));
document.ondragleave = () => highlight(null);
document.ondragover = (event) => {
  event.preventDefault();
  highlight(zoneOf(event));
};
document.ondrop = async (event) => {
  event.preventDefault();
  highlight(null);
  const zone = zoneOf(event);
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesBelow(entry) : [{ file, path: file.name }];
  });
  if (!zone || !dropped.length) return;
  if (!form.isConnected) forget();
  add(zone, (await Promise.all(dropped)).flat());
};

// Asking

function say(text, kind = "") {
  Object.assign(message, { textContent: text, className: kind });
  if (text) message.scrollIntoView({ block: "nearest" });
}

async function upload() {
  const body = new FormData();
  for (const { name, value } of form.querySelectorAll("input:not([type=file])")) body.append(name, value);
  for (const [zone, files] of chosen) {
    for (const { file, path } of files) body.append(zone.dataset.name, file, path);
  }
  const tooLarge = new Error(`This page takes ${form.dataset.mb} MB at once. Give fewer or shorter files.`);
  const bytes = [...chosen.values()].flat().reduce((sum, { file }) => sum + file.size, 0);
  if (bytes > form.dataset.mb * 1e6) throw tooLarge;
  const reply = await fetch(form.action, { method: "POST", body }).catch(() => {
    throw new Error(
      "Nothing could be sent. If you have changed a file, choose it again. " +
        "Otherwise neurodx has stopped: ask whoever set up this page.",
    );
  });
  if (!reply.ok) throw reply.status === 413 ? tooLarge : new Error(await reply.text());
  return reply.json();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  say("Working…");
  form.querySelector("fieldset").disabled = true;
  try {
    answers = await upload();
    form.reset(); // The next person must get neither this name nor these files.
    zones.forEach((zone) => choose(zone, []));
    turnTo(answers.first);
  } catch (error) {
    say(error.message, "warning");
  } finally {
    form.querySelector("fieldset").disabled = false;
  }
};

// Showing the answers

function turnTo(place) {
  history.pushState(Object.keys(answers.pages).indexOf(place), "");
  show();
}

function forget() {
  answers = null;
  history.pushState(null, "");
  show();
}

// Without `withLinks` it stands alone, as when it is saved.
function parsed(place, withLinks) {
  const page = new DOMParser().parseFromString(answers.pages[place], "text/html");
  for (const link of page.querySelectorAll('a[href$=".html"]')) {
    const to = decodeURIComponent(new URL(link.getAttribute("href"), `file:///${place}`).pathname.slice(1));
    if (withLinks) {
      link.href = "#";
      link.onclick = () => (turnTo(to), false);
    } else if (to === "index.html") {
      link.nextSibling?.replaceWith(link.nextSibling.textContent.replace(/^\W+/, ""));
      link.remove();
    } else {
      link.replaceWith(...link.childNodes);
    }
  }
  return page;
}

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function show() {
  const place = answers && Object.keys(answers.pages)[history.state];
  if (place) {
    const [bar, isList] = [tools.cloneNode(true), place === "index.html"];
    const page = parsed(place, answers.first === "index.html");
    const alone = () => `<!doctype html>\n${parsed(place, false).documentElement.outerHTML}`;
    bar.querySelector("#again").onclick = forget;
    bar.querySelector("#print").onclick = () => print();
    bar.querySelector("#save").onclick = () => save(place.split("/").pop(), "text/html", alone());
    bar.querySelector("#table").onclick = () => save("subjects.csv", "text/csv", `\ufeff${answers.table}`);
    bar.querySelector("#table").hidden = !isList;
    // The list of people has these notes itself.
    bar.querySelector("#notes").hidden = answers.first === "index.html" || !answers.notes.length;
    bar.querySelector("#notes").append(answers.notes.join(" "));
    document.body.replaceChildren(...page.querySelectorAll("style"), bar, ...page.body.childNodes);
  } else {
    document.body.replaceChildren(...start);
  }
  scrollTo(0, 0);
}

onpopstate = show;
