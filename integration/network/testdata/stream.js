// Holds a conversation over HTTP/2, as a streaming gRPC call does: each message
// waits for the echo of the last, and the status comes in a trailer.
const session = require("http2").connect(process.argv[2]);
const call = session.request({ ":method": "POST", "content-type": "application/grpc", te: "trailers" });
let sent = 0;
const next = () => (sent < 3 ? call.write(`message ${++sent}\n`) : call.end());
call.on("response", next);
call.on("data", (echo) => (process.stdout.write(echo), next()));
call.on("trailers", (trailers) => console.log("status", trailers["grpc-status"]));
call.on("close", () => session.close());
