# Prints the answer to each URL, or "failed".
for url; do
	curl --silent --fail --header "Authorization: Bearer $TOKEN" "$url" || echo failed
done
