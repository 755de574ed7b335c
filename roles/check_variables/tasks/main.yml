---
- name: Check the variables, and let their role report a failure
  tags: [always]
  block:
    - name: Check the variables of {{ __check_variables_role }}
      steadystate.k8s.role_variables_info:
        roles: ["{{ __check_variables_role }}"]
  rescue:
    - name: Report the failure
      ansible.builtin.include_tasks: "{{ role_path }}/../{{ __check_variables_role }}/tasks/{{ __check_variables_on_failure }}"
      when: __check_variables_on_failure is defined

    - name: Fail for the variables of {{ __check_variables_role }}
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
