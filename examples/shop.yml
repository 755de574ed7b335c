---
- name: Keep the shop in step with its folder
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    shop_src: shop/
  tasks:
    - name: Converge the shop
      steadystate.k8s.converge:
        src: "{{ shop_src }}"
        namespace: shop
        apply_set: shop
        prune: true
