---
# AWX's stock image is too old. Build the collection's tarball in the repository's root first: see docs/awx.md.
version: 3
images:
  base_image:
    name: fedora:42
dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3
  ansible_core:
    package_pip: ansible-core>=2.18
  ansible_runner:
    package_pip: ansible-runner
  # The builder installs the collection's requirements.txt.
  galaxy:
    collections:
      - name: tarballs/steadystate-k8s-0.3.0.tar.gz
        type: file
additional_build_files:
  - src: ../../steadystate-k8s-0.3.0.tar.gz
    dest: tarballs
