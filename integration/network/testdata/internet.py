"""Runs a command beside a name server and a web server that pass for the internet.

It needs a network namespace in which 93.184.216.0/24 is routed to loopback.
Afterwards it prints the names that the name server was asked for.
"""
import http.server
import socket
import subprocess
import sys
import threading

ADDRESSES = {"inner": "10.0.0.1", "metadata": "169.254.169.254", "own": "93.184.217.1"}
asked = set()


def serve_names(server):
    while True:
        query, client = server.recvfrom(512)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += 1 + query[at]
        asked.add(".".join(labels))
        record = b""
        if query[at + 1 : at + 3] == b"\0\1":
            record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(ADDRESSES.get(labels[0], "93.184.216.34"))
        head = query[:2] + b"\x81\x80\0\1\0" + bytes([bool(record)]) + b"\0\0\0\0"
        server.sendto(head + query[12 : at + 5] + record, client)


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + self.headers["Host"].encode() + b"\n")


names = socket.socket(type=socket.SOCK_DGRAM)
names.bind(("93.184.216.53", 53))
web = socket.create_server(("", 80))


def serve_web():
    while True:
        connection, client = web.accept()
        with connection:
            Site(connection, client, None)


threading.Thread(target=serve_names, args=[names], daemon=True).start()
threading.Thread(target=serve_web, daemon=True).start()
subprocess.run(sys.argv[1:])
print("asked:", *sorted(asked))
