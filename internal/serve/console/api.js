// Talking to the daemon. The token lives in sessionStorage, which unlike a
// cookie is not shared with other ports of this host.

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function send(method, path, body, token = sessionStorage.token) {
  const response = await fetch(path, { method, headers: { Authorization: `Bearer ${token}` }, body: body && JSON.stringify(body) });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

const get = async (path, query = {}) => (await send("GET", `${path}?${new URLSearchParams(query)}`)).json();
const post = async (path, body, token) => (await send("POST", path, body, token)).json();

// redeemTicket takes a link's ticket out of the address, and spends it.
async function redeemTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (!ticket) return;
  history.replaceState(null, "", location.pathname);
  sessionStorage.token = (await post("/v1/console/sign-in", undefined, ticket)).token;
}

// readEvents returns when the stream ends. EventSource can't send a header.
async function readEvents(opened, hear) {
  const response = await send("GET", "/v1/events?attend=true");
  opened();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ;) {
    const { done, value } = await reader.read();
    if (done) return;
    const blocks = (pending + value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) hear(name, JSON.parse(data));
    }
  }
}

function showProblem(error) {
  const lost = !(error instanceof Refusal);
  fill(byId("problem"), element("span", lost ? "The daemon did not answer." : spelledOut(error.message)),
    withProperties(element("button.quiet", "Dismiss"), { onclick: () => { byId("problem").hidden = true; } }));
  byId("problem").hidden = false;
}
