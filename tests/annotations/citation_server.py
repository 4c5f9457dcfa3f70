"""A local mock of NCBI and Crossref, which serves invented papers in their response formats."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

PUBMED_RECORDS = {
    "101": {
        "title": "Variants of &lt;i&gt;FBN1&lt;/i&gt; in twelve invented families.",
        "authors": [{"name": "Example A"}, {"name": "Sample B"}],
        "source": "J Invent Genet",
        "pubdate": "2019 Mar 4",
        "pubtype": ["Journal Article"],
        "articleids": [{"idtype": "pubmed", "value": "101"}, {"idtype": "doi", "value": "10.1000/Twelve"}],
    },
    "102": {
        "title": "An invented study that did not hold.",
        "authors": [{"name": "Example C"}],
        "source": "J Invent Genet",
        "pubdate": "2001",
        "pubtype": ["Journal Article", "Retracted Publication"],
        "articleids": [{"idtype": "pubmed", "value": "102"}],
    },
}
PMC_RECORDS = {"7": {"title": "An invented study", "articleids": [{"idtype": "pmid", "value": "102"}]}}
CROSSREF_RECORDS = [
    {
        "DOI": "10.1000/twelve",
        "title": ["Variants of <i>FBN1</i> in twelve invented families"],
        "author": [{"family": "Example"}, {"family": "Sample"}],
        "container-title": ["Journal of Invented Genetics"],
        "issued": {"date-parts": [[2019, 3]]},
        "updated-by": [{"type": "correction"}],
    },
    {
        "DOI": "10.1000/GONE",
        "title": ["Gone"],
        "issued": {"date-parts": [[None]]},
        "updated-by": [{"type": "retraction"}],
    },
]


def build_ncbi_response(query):
    records = {"pubmed": PUBMED_RECORDS, "pmc": PMC_RECORDS}[query["db"]]
    error_record = {"error": "cannot get document summary"}
    return {"result": {record_id: records.get(record_id, error_record) for record_id in query["id"].split(",")}}


def build_crossref_response(query):
    """Return the records that the DOI filter of `query` selects. A search returns every record."""
    records = CROSSREF_RECORDS
    if "filter" in query:
        doi_filters = query["filter"].split(",")
        records = [record for record in records if f"doi:{record['DOI'].lower()}" in doi_filters]
    return {"message": {"items": records}}


@contextmanager
def run_citation_server():
    """Yield the server's state: its `url`, and the path and query of each of its `requests`.

    Setting `status`, `headers` or `body` overrides that part of every later response.
    """
    state = SimpleNamespace(requests=[], status=200, headers={}, body=None)

    class RequestHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            state.requests.append((url.path, query))
            self.send_response(state.status)
            for name, value in state.headers.items():
                self.send_header(name, value)
            self.end_headers()
            build_response = build_ncbi_response if url.path == "/ncbi/esummary.fcgi" else build_crossref_response
            self.wfile.write(state.body or json.dumps(build_response(query)).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()
