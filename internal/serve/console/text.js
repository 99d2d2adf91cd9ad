// Building the page. Everything from outside becomes a text node, never markup.

const byId = (id) => document.getElementById(id);

// element("p.soft", "text", child) skips children that are false or missing.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(2).filter(Boolean);
const fill = (node, ...children) => node.replaceChildren(...present(children));
const withProperties = Object.assign;

// Characters that don't show or that reorder others, and padding that would
// push the rest out of sight.
const deceptive = /([^\P{C}\n\t]|[^\P{Z} ]|\p{Default_Ignorable_Code_Point}|\u2800|[ \t\n]{60,}|\n(?:[ \t]*\n){3,}|\p{M}{5,})/u;
const maxMarks = 2000;

function spelledOut(text) {
  return String(text).split(deceptive).map((piece, i) => {
    if (i % 2 === 0) return piece;
    const length = [...piece].length;
    const name = length === 1
      ? "U+" + piece.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")
      : `${length} ${piece.trim() ? "accents" : piece.includes("\n") ? "blanks with line breaks" : "blanks"}`;
    return i < 2 * maxMarks ? element("mark", name) : `<${name}>`;
  }).reduce((nodes, piece) => (nodes.append(piece), nodes), new DocumentFragment());
}

const badge = (tone, text) => element(`span.badge.${tone}`, text);
const fact = (name, value) => element("div.fact", element("span", name), element("span", value));
const counted = (n, one, many = one + "s") => `${n.toLocaleString()} ${n === 1 ? one : many}`;
const baseName = (path) => path.split(/[\\/]/).filter(Boolean).pop() ?? path;

function clock(timestamp) {
  const date = new Date(timestamp);
  const today = date.toDateString() === new Date().toDateString();
  const text = today ? date.toLocaleTimeString([], { hourCycle: "h23" }) : date.toLocaleDateString([], { month: "short", day: "numeric" });
  return withProperties(element("time", text), { dateTime: timestamp, title: date.toLocaleString() });
}

function span(seconds) {
  if (seconds >= 3600) return `${+(seconds / 3600).toFixed(1)} h`;
  return seconds >= 60 ? `${+(seconds / 60).toFixed(1)} min` : `${seconds} s`;
}

// identify splits did:jail:<agent>:<session>. A day's log is no session.
function identify(agentID) {
  const [, agent = agentID, session = ""] = /^did:jail:([^:]*):(.*)$/s.exec(agentID) ?? [];
  return { agent, session: /^daily-\d{4}-\d\d-\d\d$/.test(session) ? "" : session };
}

// reconcile makes a node's children match a list, and leaves those that stay
// untouched, with their focus, selection and scroll position.
function reconcile(parent, items, keyOf, build) {
  const wanted = new Set(items.map(keyOf));
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  for (const item of items) {
    const child = kept.get(keyOf(item)) ?? build(item);
    child.dataset.key = keyOf(item);
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
