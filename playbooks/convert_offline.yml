---
# ansible-playbook steadystate.k8s.convert_offline -e convert_src=FOLDER -e convert_dest=FOLDER
# The other variables are in docs/prometheus-to-victoriametrics.md.
- name: Convert Prometheus manifests to VictoriaMetrics manifests
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Ask for the two folders
      ansible.builtin.fail:
        msg: Name the folders with -e convert_src=FOLDER -e convert_dest=FOLDER.
      when: convert_src is not defined or convert_dest is not defined

    - name: Convert the files
      steadystate.k8s.victoriametrics_convert_files:
        src: "{{ convert_src }}"
        dest: "{{ convert_dest }}"
        kinds: "{{ convert_kinds | default(omit) }}"
        prune: "{{ convert_prune | default(omit) }}"
        drop_label_prefixes: "{{ convert_drop_label_prefixes | default(omit) }}"
        drop_annotation_prefixes: "{{ convert_drop_annotation_prefixes | default(omit) }}"
        argocd_ignore: "{{ convert_argocd_ignore | default(omit) }}"
      register: convert_result

    - name: Sum up
      ansible.builtin.debug:
        msg:
          - "Objects converted: {{ convert_result.converted }}"
          - "Objects with dropped fields: {{ convert_result.dropped | length }}"
          - "Objects of other kinds left out: {{ convert_result.left_out.values() | sum }} {{ convert_result.left_out or '' }}"
          - "Files changed: {{ convert_result.files | length }}"
