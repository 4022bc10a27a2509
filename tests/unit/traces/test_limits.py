import json

import pytest

from handoffs.errors import Refused
from handrail.traces.wire import requests
from tests.app.traces import spans


@pytest.mark.parametrize("reader", [requests.read_json, requests.read_protobuf])
def test_the_parts_of_spans_are_counted_but_not_the_brackets_in_their_text(reader, monkeypatch):
    def body(values):
        trace = spans.Trace()
        trace.span("step", None, 0, 1, values)
        return (
            json.dumps(spans.document(trace.spans)).encode()
            if reader is requests.read_json
            else spans.protobuf(trace.spans)
        )

    monkeypatch.setattr(requests, "MAX_PARTS", 100)
    prompt = '{"a": [\\"\n\x00' * 500

    assert reader(body({"prompt": prompt})).spans[0].attributes == {"prompt": prompt}
    assert len(reader(body({str(number): "" for number in range(40)})).spans[0].attributes) == 40
    with pytest.raises(requests.TooLarge):
        reader(body({str(number): "" for number in range(51)}))
    for length in range(201, 400):
        with pytest.raises(Refused):
            reader(body({"prompt": prompt})[:length])
