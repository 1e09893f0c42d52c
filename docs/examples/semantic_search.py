"""Searches passages by their meaning, on a server that sees neither them nor the question.

    pip install sentence-transformers
    python semantic_search.py "How do I unpack a zip file?" "Where can I keep scratch files?"

The passages are the summaries of some of Python's own modules. The model is downloaded from
Hugging Face on first use. The server learns each passage's id and score, so the ids are numbers.
"""

import importlib
import inspect
import sys
import tempfile
from pathlib import Path

from sentence_transformers import SentenceTransformer

import pfe_framework as pfe

MODULES = (
    "argparse base64 bisect calendar configparser csv decimal difflib fractions ftplib getpass "
    "gettext glob gzip hashlib heapq hmac ipaddress json logging mimetypes pickle queue random "
    "sched secrets shutil smtplib socket statistics subprocess tarfile tempfile textwrap timeit "
    "unittest uuid wave webbrowser zipfile"
)
questions = sys.argv[1:] or ["How do I send an email?", "What is the average of my data?"]
modules = [importlib.import_module(name) for name in MODULES.split()]
passages = [f"{m.__name__}: {' '.join((inspect.getdoc(m) or '').split())[:300]}" for m in modules]

# The owner has the passages, the model and the master key.
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
vectors = model.encode(passages)
ipfe = pfe.scheme("opt")
indexer = pfe.Indexer.from_sample(vectors, "cosine")
master = ipfe.setup(indexer.n)
rows = indexer.encrypt(ipfe, master, vectors, ids=range(len(passages)))
queries = indexer.query(ipfe, master, model.encode(questions))

# The server gets the rows and the queries alone.
with tempfile.TemporaryDirectory() as folder, pfe.Index(Path(folder, "passages.db")) as index:
    index.add(rows)
    answers = index.search(queries, k=3)

for question, hits in zip(questions, answers, strict=True):
    print(question)
    for number, cosine in hits:
        print(f"  {cosine:.2f}  {passages[int(number)][:80]}")
