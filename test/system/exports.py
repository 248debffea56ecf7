"""Reads the exports back with their real readers: smpirun, OTF2's tools and Chromium."""

import json
import re
from collections import Counter, defaultdict
from types import SimpleNamespace

import otf2
from bench.browser import start_browser
from harness import BUILD, rankline, run


def convert(trace, kind, output, *flags):
    """Returns what the command said."""
    return rankline("convert", trace, "--to", kind, "-o", output, *flags).stderr


def report(trace, *flags):
    return json.loads(rankline("report", trace, "--json", *flags).stdout)


def generate(folder, *arguments):
    run([BUILD / "test" / "tools" / "generate", folder, *arguments])
    return folder


def replay(folder):
    """The simulated time. A deadlock exits 0, so the output has to tell."""
    result = run(["smpirun", "-platform", "platform.xml", "-hostfile", "hosts", "-replay",
                  "index.txt", "--log=xbt_cfg.thres:warning", "--log=smpi_config.thres:warning"],
                 cwd=folder)
    lines = (result.stdout + result.stderr).splitlines()
    assert lines and all("Simulation time" in line for line in lines), "\n".join(lines[:20])
    return float(lines[-1].split()[-1])


def actions(folder):
    """Each rank's actions, as lists of words."""
    ranks = defaultdict(list)
    for name in (folder / "index.txt").read_text().split():
        for line in (folder / name).read_text().splitlines():
            if not line.startswith("#"):
                rank, *words = line.split()
                ranks[int(rank)].append(words)
    return ranks


def total(rank_actions, verb):
    return sum(float(words[1]) for words in rank_actions if words[0] == verb)


def platform_figure(folder, attribute):
    platform = (folder / "platform.xml").read_text()
    return float(re.search(rf' {attribute}="([0-9.e+-]+)', platform)[1])


def rank_of(location):
    return int(location.name.split("-")[1])


def _take_region(archive, event, stack):
    attributes = {key.name: value for key, value in (event.attributes or {}).items()}
    if isinstance(event, otf2.events.Enter):
        stack.append(event.region.name)
        if source := attributes.get("SOURCE_CODE_LOCATION"):
            archive.sources[event.region.name].add((source.file, source.line_number))
    else:
        assert stack.pop() == event.region.name
        archive.calls[event.region.name] += attributes.get("calls", 1)


def _bytes_of(event):
    """What it sent, or else what it received."""
    names = ("msg_length", "size_sent", "size_received", "bytes", "bytes_sent", "bytes_request")
    return next(filter(None, (getattr(event, name, 0) for name in names)), 0)


def _take_event(archive, rank, event, kind, call):
    if kind in ("MpiIsend", "MpiIrecvRequest", "NonBlockingCollectiveRequest"):
        assert (rank, event.request_id) not in archive.open_requests
        archive.open_requests[rank, event.request_id] = call
    elif kind in ("MpiIsendComplete", "MpiIrecv", "MpiRequestCancelled",
                  "NonBlockingCollectiveComplete"):
        call = archive.open_requests.pop((rank, event.request_id))
    if (call, kind) != ("MPI_Sendrecv", "MpiRecv"):
        archive.bytes[call] += _bytes_of(event)
    if kind in ("MpiSend", "MpiIsend"):
        peer = rank_of(event.communicator.location(event.receiver))
        archive.sent[rank, peer, event.communicator, event.msg_tag, event.msg_length] += 1
    elif kind in ("MpiRecv", "MpiIrecv"):
        peer = rank_of(event.communicator.location(event.sender))
        archive.received[peer, rank, event.communicator, event.msg_tag, event.msg_length] += 1
    elif kind in ("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
        archive.collectives[event.communicator][rank] += 1
    archive.events[rank, kind].append(event)


def read_otf2(folder):
    """Also checks that regions nest and that no message, request or collective dangles."""
    anchor = folder / "traces.otf2"
    assert run(["otf2-print", "-Werror", "-A", anchor]).stderr == ""
    archive = SimpleNamespace(calls=Counter(), bytes=Counter(), sources=defaultdict(set),
                              sent=Counter(), received=Counter(), events=defaultdict(list),
                              collectives=defaultdict(Counter), open_requests={})
    stacks = defaultdict(list)
    with otf2.reader.open(str(anchor)) as reader:
        archive.definitions = reader.definitions
        for location, event in reader.events:
            kind, stack = type(event).__name__, stacks[location]
            if kind in ("Enter", "Leave"):
                _take_region(archive, event, stack)
            else:
                _take_event(archive, rank_of(location), event, kind, stack[-1] if stack else None)
    assert not any(stacks.values()) and not archive.open_requests
    assert archive.sent == archive.received
    for communicator, counts in archive.collectives.items():
        assert len({counts[rank_of(each)] for each in communicator.group.members}) == 1
    return archive


# Runs in a page of DevTools, and answers with what its trace engine made of a file.
DEVTOOLS_READER = """
const [text, done] = arguments;
import("./trace.js").then(async (Trace) => {
    const model = Trace.TraceModel.Model.createWithAllHandlers();
    await model.parse(JSON.parse(text).traceEvents, {showAllEvents: true});
    const {Renderer, Flows} = model.parsedTrace().data;
    const track = (event) => Renderer.processes.get(event.pid).threads.get(event.tid).name;
    done({slices: [...Renderer.entryToNode].map(([event, node]) => (
              {track: track(event), name: event.name, dur: event.dur ?? 0, depth: node.depth})),
          flows: Flows.flows.map(([from, to]) => [track(from), track(to), to.args.bytes])});
}).catch((error) => done({error: error.stack}));
"""


def read_trace_events(texts, profile):
    with start_browser(profile) as driver:
        driver.get("devtools://devtools/bundled/models/trace/trace.js")
        answers = [driver.execute_async_script(DEVTOOLS_READER, text) for text in texts]
    assert [answer["error"] for answer in answers if "error" in answer] == []
    return answers
