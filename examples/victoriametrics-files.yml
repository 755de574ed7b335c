---
- name: Write the VictoriaMetrics programs' configuration
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Write the files
      steadystate.k8s.victoriametrics_config_files:
        src: "{{ config_src | default('victoriametrics') }}"
        dest: "{{ config_dest }}"
