"""Prints the labels of the template `marker`, as openstacksdk sees it with the given options."""

import json
import sys

import openstack

connection = openstack.connect(**json.loads(sys.argv[1]))
print(json.dumps(connection.get_cluster_template("marker")["labels"]))
