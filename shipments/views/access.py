from functools import partial

from django.contrib.auth.decorators import permission_required

needs = partial(permission_required, raise_exception=True)

can_view = needs("shipments.view_shipment")
can_change = needs("shipments.change_shipment")
