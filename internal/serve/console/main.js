// Signing in, staying connected, choosing a session, and the keys.

let sessions = [];
let chosen = sessionStorage.chosen ?? "";
let connected = false;
// heard counts entries, so that nothing is fetched again while nothing happens.
const heard = { entries: 0, atRefresh: 0, atVerify: 0 };

function drawSessions() {
  const item = ({ id, state, workspace }) => withProperties(element("button",
    element(`i.dot.${stateTones[state] ?? "plain"}`), element("span", id || "All activity"),
    state === "stopped" ? badge("bad", "stopped") : element("span"),
    id && element("span.soft", spelledOut(baseName(workspace)), state === "ended" && " · ended"),
  ), { onclick: () => choose(id), title: id, value: id });
  const keyOf = (session) => `${session.id} ${session.state}`;
  reconcile(byId("everything"), [{ id: "" }], keyOf, item);
  reconcile(byId("sessions"), sessions, keyOf, item);
  if (sessions.length === 0) fill(byId("sessions"), element("p.soft", "None yet. Name one with --session."));
  for (const button of document.querySelectorAll("nav button")) button.ariaCurrent = button.value === chosen;
}

async function refresh() {
  heard.atRefresh = heard.entries;
  const list = await get("/v1/sessions");
  const rank = (session) => ["stopped", "active", "ended"].indexOf(session.state);
  sessions = list.sessions.sort((a, b) => rank(a) - rank(b) || Date.parse(b.started) - Date.parse(a.started));
  const id = chosen;
  if (id && !sessions.some((session) => session.id === id)) return choose("");
  drawSessions();
  if (!id) return drawOverview(sessions);
  const status = await get(`/v1/sessions/${id}`);
  if (id === chosen) drawSession(status);
}

async function verify() {
  heard.atVerify = heard.entries;
  const session = chosen;
  await get("/v1/log/verify", { session }).then(
    (result) => session === chosen && drawChain(result),
    (error) => session === chosen && drawNoChain(error.message));
}

async function choose(id) {
  chosen = sessionStorage.chosen = id;
  drawSessions();
  // Resume must not act on one session while another's stop is on show.
  byId("stop").hidden = true;
  byId("feed").replaceChildren();
  drawNoChain("Verifying…");
  await Promise.all([refresh(), loadFeed(id), verify()]).catch(showProblem);
}

// repeat waits longer after a job that took long, as verifying large logs does.
async function repeat(interval, isDue, job) {
  for (let took = 0; ;) {
    await sleep(Math.max(interval, 20 * took));
    const began = performance.now();
    if (connected && isDue()) await job().catch(() => {}); // The connection's badge tells of a failure.
    took = performance.now() - began;
  }
}

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

function setConnected(now) {
  connected = now;
  fill(byId("link"), now ? badge("good", "live") : badge("bad", "disconnected"));
  byId("problem").hidden = true;
  if (!now) return showPrompts([]);
  byId("gate").hidden = true;
  byId("app").hidden = false;
  choose(chosen);
}

function hear(name, data) {
  if (name === "prompts") return showPrompts(data.prompts);
  if (name === "run") return hearRun(data);
  heard.entries++;
  hearEntry(data);
}

function askToSignIn(why) {
  delete sessionStorage.token;
  byId("app").hidden = true;
  byId("gate").hidden = false;
  byId("gate-why").textContent = why;
  byId("token").focus();
}

async function stayConnected() {
  for (; ; await sleep(1000)) {
    const error = await readEvents(() => setConnected(true), hear).catch((error) => error);
    setConnected(false);
    if (error?.status === 401) return askToSignIn("That token is not valid. Each launch of the daemon makes new ones.");
    if (error?.status === 403) return askToSignIn(error.message);
    byId("app").hidden = !byId("gate").hidden;
    if (error instanceof Refusal) showProblem(error);
  }
}

function toggleTheme() {
  const dark = localStorage.theme ? localStorage.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = localStorage.theme = dark ? "light" : "dark";
}

function showTab(tab) {
  feed.tab = tab;
  drawFeed();
}

function stepSession(step) {
  const ids = ["", ...sessions.map((session) => session.id)];
  choose(ids.at((ids.indexOf(chosen) + step) % ids.length));
}

const shortcuts = new Map(Object.entries({
  j: () => selectPrompt(1), k: () => selectPrompt(-1),
  y: answerSelected, s: answerSelected, a: answerSelected, n: answerSelected,
  "]": () => stepSession(1), "[": () => stepSession(-1),
  1: () => showTab("activity"), 2: () => showTab("blocked"), 3: () => showTab("output"),
  "/": () => byId("filter").focus(), r: () => byId("resume").focus(), v: verify, t: toggleTheme,
  "?": () => byId("keys").showModal(),
}));

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.id === "filter") event.target.blur();
  const command = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (command || event.repeat || event.target.matches("input") || byId("app").hidden || byId("keys").open || !shortcuts.has(event.key)) return;
  event.preventDefault();
  shortcuts.get(event.key)(event.key);
});

for (const tab of ["activity", "blocked", "output"]) byId(`tab-${tab}`).onclick = () => showTab(tab);
byId("filter").oninput = drawFeed;
byId("call").onclick = () => selectPrompt(1);
byId("theme").onclick = toggleTheme;
byId("verify").onclick = verify;
byId("show-keys").onclick = () => byId("keys").showModal();
byId("keys").onclick = () => byId("keys").close();
byId("resume").onclick = () => post(`/v1/sessions/${chosen}/resume`).then(refresh).catch(showProblem);
byId("token").onkeydown = ({ key, target }) => {
  if (key !== "Enter") return;
  const token = target.value.trim();
  target.value = "";
  if (!/^\w+$/.test(token)) return askToSignIn("That is not a token. One starts with jaild_.");
  sessionStorage.token = token;
  stayConnected();
};
// A link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => location.reload());

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
const ticketError = await redeemTicket().catch((error) => error);
if (sessionStorage.token) stayConnected();
else askToSignIn(ticketError ? "That link has been used, or is over two minutes old." : "");
repeat(400, () => heard.entries !== heard.atRefresh, refresh);
repeat(30_000, () => true, refresh);
repeat(2000, () => heard.entries !== heard.atVerify, verify);
