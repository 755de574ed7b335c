---
- name: Verify the injection
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Create a model pod
      steadystate.k8s.converge:
        src: ../../../examples/kserve/model-pod.yaml

    - name: Check that the API server has injected it
      ansible.builtin.command: kubectl get pod iris-predictor -n serving -o jsonpath={.spec.containers[1].ports[0].name}
      register: injected_port
      changed_when: false
      failed_when: injected_port.stdout != 'aggr-metric'

    - name: Remove the policy
      steadystate.k8s.pod_metrics:
        state: absent
