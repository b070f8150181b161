name: Bug report
description: A false alarm, a missed fault, a crash or a wrong figure
labels: [bug]
body:
  - type: textarea
    id: problem
    attributes:
      label: What happened, and what did you expect?
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: The output of `tipwatch doctor`
      description: It contains no text from your transcripts.
      render: text
    validations:
      required: true
  - type: textarea
    id: export
    attributes:
      label: The output of `tipwatch export SESSION --format md`
      description: >-
        If the problem concerns a session. The export contains no prompt, reply, code or path. For a false alarm or a
        missed fault, please also attach a zip of the file from `tipwatch export SESSION --format skeleton --out s.jsonl`,
        which has the transcript's structure with its content hashed. Do not attach the transcript itself.
