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

func TestCampaignLeavesOutAnEmptyMargin(t *testing.T) {
	rows := serve(t).makeCampaign("sale", ",,customer_id,phone\n,,1,5\n,vip,2,6\n,,3,7\n", "--url", saleTemplate)
	equal(t, rows[0], []string{"", "customer_id", "phone", "short_url"})
	equal(t, rows[2][:3], []string{"vip", "2", "6"})
}
