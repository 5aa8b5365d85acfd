extends: [recommended-strict]
telemetry: off
rules:
  # The project has not chosen a licence.
  info-license: off
