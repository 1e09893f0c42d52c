"""The checks that come with surveys: conformance tests, known answers and a benchmark."""
