// Prints the answer to each URL, or "failed".
(async () => {
  for (const url of process.argv.slice(2)) {
    const answer = fetch(url, { headers: { authorization: `Bearer ${process.env.TOKEN}` } });
    process.stdout.write(await answer.then((r) => (r.ok ? r.text() : "failed\n"), () => "failed\n"));
  }
})();
