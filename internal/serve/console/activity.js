// The feed: log entries, what was blocked, and the output of the daemon's commands.

const maxRows = 300;
const maxRuns = 50;

const feed = { session: "", tab: "activity", activity: [], blocked: [], runs: new Map() };

const entryKey = (entry) => `${entry.project}/${entry.session}/${entry.seq}`;
const isBlocked = (entry) => entry.decision === "deny" && entry.type !== "governance";

// A command's success would take as much room as the command, and a connection
// that nobody was asked about has a second entry, from the proxy.
function isNews({ action, detail }) {
  if (action === "RunFinished") return detail.exit_code !== 0 || detail.notices;
  return detail?.tool !== "connect" || detail.verdict !== "ask";
}

// newestFirst joins lists of entries that may overlap.
function newestFirst(...lists) {
  const entries = [...new Map(lists.flat().map((entry) => [entryKey(entry), entry])).values()];
  return entries.sort((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp) || b.seq - a.seq).slice(0, maxRows);
}

async function loadFeed(session) {
  Object.assign(feed, { session, activity: [], blocked: [] });
  const [all, denied] = await Promise.all([
    get("/v1/log", { session, last: maxRows }), get("/v1/log", { session, last: maxRows, decision: "deny" }),
  ]);
  if (feed.session !== session) return;
  feed.activity = newestFirst(all.entries.filter(isNews), feed.activity);
  feed.blocked = newestFirst(denied.entries.filter(isBlocked).filter(isNews), feed.blocked);
  drawFeed();
}

function hearEntry(entry) {
  if (!isNews(entry) || (feed.session && entry.session !== feed.session)) return;
  for (const list of isBlocked(entry) ? [feed.activity, feed.blocked] : [feed.activity]) {
    if (list.some((known) => known.hash === entry.hash)) continue;
    list.unshift(entry);
    list.splice(maxRows);
  }
  drawFeedSoon();
}

function hearRun(run) {
  feed.runs.set(run.id, run);
  if (feed.runs.size > maxRuns) feed.runs.delete(feed.runs.keys().next().value);
  drawFeedSoon();
}

let drawing;
function drawFeedSoon() {
  drawing ??= setTimeout(() => { drawing = undefined; drawFeed(); }, 80);
}

function drawFeed() {
  const wanted = byId("filter").value.toLowerCase();
  const matches = (...texts) => texts.flat(2).join(" ").toLowerCase().includes(wanted);
  let shown;
  if (feed.tab === "output") {
    shown = [...feed.runs.values()].reverse()
      .filter((run) => (!feed.session || run.session === feed.session) && matches(run.command, run.output, run.agent_id));
    reconcile(byId("feed"), shown, (run) => `${run.id} ${run.exit_code} ${run.output.length} ${run.output.slice(-200)}`, runBlock);
  } else {
    shown = feed[feed.tab].filter((entry) => matches(entry.action, entry.agent_id, Object.values(entry.detail ?? {})));
    reconcile(byId("feed"), shown, entryKey, entryRow);
  }
  for (const tab of document.querySelectorAll("[role=tab]")) tab.ariaSelected = tab.id === `tab-${feed.tab}`;
  byId("blocked-count").textContent = feed.blocked.length === maxRows ? `${maxRows}+` : feed.blocked.length || "";
  byId("empty").hidden = shown.length > 0;
  byId("empty").textContent = wanted ? "Nothing matches the filter." : {
    activity: "Nothing has run yet. Whatever goes through jail on this machine shows up here.",
    blocked: "Nothing has been blocked.",
    output: "Output shows here for commands that the daemon runs. Other runs keep theirs to themselves.",
  }[feed.tab];
}

const shellWord = (word) => (/^[\w+=@%:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// describe gives an entry's label and tone, its subject (code) or title (prose), and why.
function describe(entry) {
  const detail = entry.detail ?? {};
  const subject = detail.command ?? detail.argv?.map(shellWord).join(" ") ?? detail.url
    ?? (detail.host ? `${detail.host}:${detail.port}` : detail.path ?? detail.target ?? (detail.to && `message to ${detail.to}`));
  const because = [detail.reason, detail.rule, detail.fix?.replace(/^--/, "allow it with --")].filter(Boolean).join(" · ");
  const note = (title, tone = "plain", label = "session") => ({ label, tone, title, why: detail.reason });
  switch (entry.action.split(":")[0]) {
    case "RunFinished":
      return {
        label: `exit ${detail.exit_code}`, tone: detail.exit_code === 0 ? "plain" : "warn", why: detail.error ?? detail.notices?.join(" · "),
        title: detail.backend ? `Ended after ${detail.duration_ms.toLocaleString()} ms` : "Did not start",
      };
    case "SandboxDenied": return { label: "blocked", tone: "bad", subject: `${detail.kind} ${subject}`, why: because };
    case "RunUnsandboxed": return { label: "no sandbox", tone: "warn", subject, why: because };
    case "AgentRegistered": return note(`${detail.agent} joined, in ring ${detail.ring} with trust ${detail.trust}`);
    case "SessionLinked": return note("The chain begins, linked to the project's latest session");
    case "ReasoningEmitted": return note(`Reasoning, logged as its digest ${entry.action.split(":")[1]}`);
    case "PolicyViolation": return note(`A bad turn: ${detail.type}`, "bad", "violation");
    case "SessionStopped": return note("The session stopped", "bad", "stopped");
    case "SLOAlert": return note("The SLO's alert changed", alertTones[entry.decision], entry.decision);
  }
  if (subject === undefined) return note(entry.action.replace(/(?<=[a-z])[A-Z]/g, (c) => " " + c.toLowerCase()), entry.decision === "deny" ? "bad" : "plain");
  if (isBlocked(entry)) return { label: detail.handling ? "injection" : "blocked", tone: "bad", subject, why: because };
  const approvers = detail.answered_by?.join(", ");
  return { label: approvers ? "approved" : "allowed", tone: "good", subject, why: approvers && [`by ${approvers}`, detail.approval].filter(Boolean).join(" · ") };
}

function who(agentID, session) {
  const names = identify(agentID);
  const text = [names.agent, !feed.session && identify(`did:jail::${session}`).session].filter(Boolean).join(" · ");
  return withProperties(element("span.who.soft", spelledOut(text)), { title: agentID });
}

function entryRow(entry) {
  const { label, tone, subject, title, why } = describe(entry);
  const row = element("details", element("summary", clock(entry.timestamp), badge(tone ?? "plain", spelledOut(label)),
    element("span.what", title ? element("span", spelledOut(title)) : element("code", spelledOut(subject)), why && element("span.soft", spelledOut(why))),
    who(entry.agent_id, entry.session)));
  const fields = { action: entry.action, agent: entry.agent_id, ...entry.detail, seq: entry.seq, hash: entry.hash };
  row.addEventListener("toggle", () => row.append(element("dl", Object.entries(fields).map(([name, value]) => [
    element("dt", spelledOut(name)), element("dd", element("code", spelledOut(typeof value === "string" ? value : JSON.stringify(value)))),
  ]))), { once: true });
  return row;
}

function runBlock(run) {
  const state = run.exit_code === undefined ? badge("good", "running") : badge(run.exit_code === 0 ? "plain" : "warn", `exit ${run.exit_code}`);
  // Colours and a progress bar's returns are noise; any other control is spelled out.
  const output = run.output.replace(/\x1b\[[\d;]*m/g, "").replace(/\r\n?/g, "\n");
  return element("article.run",
    element("div.heading", clock(run.started), state, element("code", spelledOut(run.command)), who(run.agent_id, run.session)),
    output && withProperties(element("pre", element("span", run.cut && "… ", spelledOut(output))), { tabIndex: 0 }));
}
