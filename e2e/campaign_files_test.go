package e2e

import "testing"

func TestCampaignWarnsOfWhatAGatewayCannotUse(t *testing.T) {
	n := serve(t)
	file := n.file("c.csv", "customer_id,phone\n1,919876543210\n2,9.19876E+11\n3,9.19877E+11\n")
	create := []string{"campaign", "create", "sale", file, "--url", saleTemplate}
	n.fails(".csv or .xlsx", append(create, "-o", "send.xls")...)
	contains(t, n.run("", create...).stderr, "Made 3 links", "phone is a number that a spreadsheet has shortened", "in 2 of the rows, first on line 3")
	n.fails(".csv or .xlsx", "campaign", "taps", "sale", "-o", "taps.tsv")
}
