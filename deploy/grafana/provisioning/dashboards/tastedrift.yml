apiVersion: 1
providers:
  - name: tastedrift
    type: file
    options:
      path: /etc/grafana/dashboards
