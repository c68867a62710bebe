asyncapi: 3.0.0
info:
  title: tastedrift
  version: 0.1.0
  description: Subscribers must read with isolation.level=read_committed.
defaultContentType: application/json
servers:
  local:
    host: 127.0.0.1:9092
    protocol: kafka
channels:
  interactions:
    address: '{app}.interactions'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      interaction:
        payload:
          $ref: ./interaction.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
  items:
    address: '{app}.items'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      item:
        payload:
          $ref: ./item.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
  profile-updates:
    address: '{app}.profile-updates'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      profile:
        payload:
          $ref: ./profile.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
  drift-events:
    address: '{app}.drift-events'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      drift-event:
        payload:
          $ref: ./drift-event.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
  drift-alerts:
    address: '{app}.drift-alerts'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      drift-alert:
        payload:
          $ref: ./drift-alert.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
  hot-topics:
    address: '{app}.hot-topics'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      hot-topics:
        payload:
          $ref: ./hot-topics.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
  dead-letters:
    address: '{app}.dead-letters'
    parameters:
      app:
        description: The --app option.
        default: tastedrift
    messages:
      dead-letter:
        payload:
          $ref: ./dead-letter.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
operations:
  receive-interactions:
    action: receive
    channel:
      $ref: '#/channels/interactions'
  receive-items:
    action: receive
    channel:
      $ref: '#/channels/items'
  send-profile-updates:
    action: send
    channel:
      $ref: '#/channels/profile-updates'
  send-drift-events:
    action: send
    channel:
      $ref: '#/channels/drift-events'
  send-drift-alerts:
    action: send
    channel:
      $ref: '#/channels/drift-alerts'
  send-hot-topics:
    action: send
    channel:
      $ref: '#/channels/hot-topics'
  send-dead-letters:
    action: send
    channel:
      $ref: '#/channels/dead-letters'
