---
# Variables: doctor_namespaces, doctor_kserve_config_map, doctor_fail_on_errors. See docs/doctor.md.
- name: Find out why metrics do not arrive
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Examine the InferenceServices
      steadystate.k8s.kserve_metrics_info:
        namespaces: "{{ doctor_namespaces | default(reconcile_namespaces | default([])) }}"
        kserve_config_map: "{{ doctor_kserve_config_map | default({}) }}"
      register: doctor_result

    # JSON output shows a list line by line, and YAML output a text.
    - name: Print the findings
      ansible.builtin.debug:
        msg: "{{ doctor_result.report | join('\n') if __doctor_format == 'yaml' else doctor_result.report }}"
      vars:
        __doctor_format: "{{ lookup('config', 'result_format', plugin_type='callback', plugin_name='default') }}"

    - name: Fail if there are errors, when asked to
      ansible.builtin.fail:
        msg: "{{ doctor_result.report | last }}"
      when:
        # Not the bool filter, whose warning quotes a value that it does not know.
        - doctor_fail_on_errors | default(false) | string | lower in ['true', 'yes', 'on', '1']
        - doctor_result.findings | selectattr('severity', 'eq', 'error') | list | length > 0
