"""One account's November, as each bank would export it. The layouts are the banks'; the contents are made up."""

import io

import openpyxl
import xlwt

# Every day could be a month, so that only the layout or a title can tell.
LINES = [("2026-11-02", "7500000"), ("2026-11-03", "-30000"), ("2026-11-05", "-1250000.5")]
CLOSING = "7219999.5"


def xlsx(*sheets, title=None, number_format=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if number_format:
            sheet["B2"].number_format = number_format
    book.save(content)
    return content.getvalue()


def xls(rows):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Mutasi")
    for number, row in enumerate(rows):
        for position, cell in enumerate(row):
            sheet.write(
                number, position, cell, xlwt.easyxf(num_format_str="DD/MM/YYYY" if hasattr(cell, "day") else "")
            )
    book.save(content)
    return content.getvalue()


BCA_BUSINESS = """"Informasi Rekening - Mutasi Rekening"," "," "," "," ",

"No. rekening : 0000012345"
"Nama : PT LUMBUNG"
"Periode : 01/11/2026 - 30/11/2026"
"Kode Mata Uang : Rp"
"Tanggal Transaksi","Keterangan","Cabang","Jumlah","Saldo"
"02/11","TRSF E-BANKING CR TRF-001","0000","7,500,000.00 CR","8,500,000.00"
"03/11","BIAYA ADM","0000","30,000.00 DB","8,470,000.00"
"05/11","TRSF E-BANKING DB SEWA","0998","1,250,000.50 DB","7,219,999.50"
"PEND","SETORAN","0000","100,000.00 CR","7,319,999.50"
"Saldo Awal : 1,000,000.00"
"Mutasi Debet : 1,280,000.50","2"
"Mutasi Kredit : 7,600,000.00","2"
"Saldo Akhir : 7,319,999.50"
"""
BCA_PERSONAL = """Account No.,=,'0000012345
Name,=,PT LUMBUNG
Currency,=,IDR

Date,Description,Branch,Amount,,Balance
'02/11/2026,TRSF E-BANKING CR TRF-001,'0000,7500000.00,CR,8500000.00
'03/11/2026,BIAYA ADM,'0000,30000.00,DB,8470000.00
'05/11/2026,TRSF E-BANKING DB SEWA, LISTRIK, AIR,'0998,1250000.50,DB,7219999.50
Starting Balance,=,1000000.00
Credit,=,7500000.00
Debet,=,1280000.50
Ending Balance,=,7219999.50
"""
MANDIRI = """Account No,Date,Val. Date,Transaction Code,Description,Description,Reference No.,Debit,Credit,
0000012345678,02/11/26,02/11/26,7820,"Transfer masuk","TRF-001",,".00","7,500,000.00",
0000012345678,03/11/26,03/11/26,6902,"Biaya Adm","",,"30,000.00",".00",
0000012345678,05/11/26,05/11/26,8890,"Transfer keluar","SEWA",,"1,250,000.50",".00",
"""
MANDIRI_SEMICOLONS = """AccountNo;Ccy;PostDate;Remarks;AdditionalDesc;Credit Amount;Debit Amount;Close Balance
0000012345678;IDR;02 November 2026 09:15:00;Transfer masuk;TRF-001;7500000.00;0.00;8500000.00
0000012345678;IDR;03 November 2026 23:59:59;Biaya Adm;;0.00;30000.00;8470000.00
0000012345678;IDR;05 November 2026 14:02:10;Transfer keluar;SEWA;0.00;1250000.50;7219999.50
"""
MANDIRI_LIVIN = [
    ["Nama/Name", ":", "PT LUMBUNG", "", "Periode/Period", ":", "01 Nov 2026 - 30 Nov 2026"],
    ["Mata Uang/Currency", ":", "IDR", "", "Saldo Awal/Initial Balance", ":", "1.000.000,00"],
    [
        "Nomor Rekening/Account Number",
        ":",
        "0000012345678",
        "",
        "Dana Masuk/Incoming Transactions",
        ":",
        "+7.500.000,00",
    ],
    ["", "", "", "", "Dana Keluar/Outgoing Transactions", ":", "- 1.280.000,50"],
    ["", "", "", "", "Saldo Akhir/Closing Balance", ":", "7.219.999,50"],
    ["No", "", "Tanggal", "Keterangan", "Dana Masuk (IDR)", "Dana Keluar (IDR)", "Saldo (IDR)"],
    ["No", "", "Date", "Remarks", "Incoming Transactions (IDR)", "Outgoing Transactions (IDR)", "Balance (IDR)"],
    [1, "", "02 Nov 2026", "Transfer masuk\nTRF-001", "7.500.000,00", "", "8.500.000,00"],
    ["", "", "09:15:00 WIB"],
    [2, "", "03 Nov 2026", "Biaya Adm", "", "30.000,00", "8.470.000,00"],
    ["", "", "23:59:59 WIB"],
    [3, "", "05 Nov 2026", "Transfer keluar", "", "1.250.000,50", "7.219.999,50"],
    ["", "", "14:02:10 WIB"],
    ["Halaman 1 dari 1"],
]
BRI = """NOREK,TGL_TRAN,DESK_TRAN,SALDO_AWAL_MUTASI,MUTASI_DEBET,MUTASI_KREDIT,SALDO_AKHIR_MUTASI,GLSIGN
000001234567890,2026-11-02 09:15:00,NBMB TRF-001,1000000.00,.00,7500000.00,8500000.00,Cr
000001234567890,2026-11-03 23:59:59,BIAYA ADM,8500000.00,30000.00,.00,8470000.00,Db
000001234567890,2026-11-05 14:02:10,SEWA,8470000.00,1250000.50,.00,7219999.50,Db
"""
BRI_WIDE = """ID,NOREK,TGL_TRAN,TGL_EFEKTIF,JAM_TRAN,SEQ,DESK_TRAN,SALDO_AWAL_MUTASI,MUTASI_DEBET,MUTASI_KREDIT,\
SALDO_AKHIR_MUTASI,GLSIGN,TRUSER,KODE_TRAN,KODE_TRAN_TELLER,TRREMK,TLBDS1,TLBDS2
1,000001234567890,2026-11-02 09:15:00,2026-11-02,91500,7,TRF-001,1000000.00,.00,7500000.00,8500000.00,Cr,8888,2,8506,A,,
2,000001234567890,2026-11-03 23:59:59,2026-11-03,235959,8,ADM,8500000.00,30000.00,.00,8470000.00,Db,,198,,,,
3,000001234567890,2026-11-05 14:02:10,2026-11-05,140210,9,SEWA,8470000.00,1250000.50,.00,7219999.50,Db,8888,1,8506,B,,
"""
BRI_REPORT = """Tanggal Transaksi;Uraian Transaksi;Teller;Debet;Kredit;Saldo
02/11/26 09:15:00;NBMB TRF-001;8888;0,00;7.500.000,00;8.500.000,00
03/11/26 23:59:59;BIAYA ADM;;30.000,00;0,00;8.470.000,00
05/11/26 14:02:10;SEWA;8888;1.250.000,50;0,00;7.219.999,50

Saldo Awal;Total Transaksi Debet;Total Transaksi Kredit;Saldo Akhir
Opening Balance;Total Debit Transaction;Total Credit Transaction;Closing Balance
1.000.000,00;1.280.000,50;7.500.000,00;7.219.999,50
"""
BNI = """No.,Tanggal Kirim,Cabang,Journal No.,Deskripsi,Amount,Db/Cr
1,02/11/2026 09.15.00,0259,912001,TRANSFER DARI TRF-001,"7,500,000.00",C
2,03/11/2026 23.59.59,0259,912002,BIAYA ADM,"30,000.00",D
3,05/11/2026 14.02.10,0259,912003,SEWA,"1,250,000.50",D
"""
BNI_DIRECT = """Post Date,Value Date,Branch,Journal No.,Description,Debit,Credit,
02/11/26 09.15.00,02/11/26 09.15.00,0259,912001,TRANSFER DARI TRF-001,.00,"7,500,000.00",
03/11/26 23.59.59,03/11/26 23.59.59,0259,912002,BIAYA ADM,"30,000.00",.00,
05/11/26 14.02.10,05/11/26 14.02.10,0259,912003,SEWA,"1,250,000.50",.00,
"""
MT940 = """{1:F01BANKIDJAAXXX0000000000}{2:O940BANKIDJAXXXXN}{4:
:20:NOV-1
:25:0000012345
:28C:1/1
:60F:C261101IDR1000000,00
:61:2611021102C7500000,00NTRFTRF-001//912001
:86:TRANSFER DARI
PT LUMBUNG
:61:261103D30000,NCHGNONREF
:62M:C261103IDR8470000,00
-}
:20:NOV-2
:25:0000012345
:28C:1/2
:60M:C261103IDR8470000,00
:61:2611041105RCR1250000,50NTRFNONREF
:86:RETUR
:62F:C261105IDR7219999,50
:64:C261105IDR7219999,50
:86:AKHIR
-
"""


def _balance(code, amount, day):
    return (
        f'<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy="IDR">{amount}</Amt>'
        f"<CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>{day}</Dt></Dt></Bal>"
    )


CAMT = f"""<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>
<GrpHdr><MsgId>NOV</MsgId><CreDtTm>2026-11-06T01:00:00</CreDtTm></GrpHdr>
<Stmt><Id>1</Id><Acct><Id><Othr><Id>0000012345</Id></Othr></Id><Ccy>IDR</Ccy></Acct>
{_balance("OPBD", "1000000.00", "2026-11-01")}
{_balance("CLBD", "7219999.50", "2026-11-05")}
{_balance("CLAV", "5.00", "2026-11-05")}
<Ntry><Amt Ccy="IDR">7500000.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2026-11-02</Dt></BookgDt>
<NtryDtls><TxDtls><Refs><EndToEndId>TRF-001</EndToEndId></Refs></TxDtls></NtryDtls></Ntry>
<Ntry><Amt Ccy="IDR">30000</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts>
<BookgDt><DtTm>2026-11-02T18:00:00Z</DtTm></BookgDt><AddtlNtryInf>BIAYA ADM</AddtlNtryInf></Ntry>
<Ntry><Amt Ccy="IDR">1250000.50</Amt><CdtDbtInd>DBIT</CdtDbtInd><RvslInd>true</RvslInd><Sts>BOOK</Sts>
<BookgDt><Dt>2026-11-05</Dt></BookgDt><ValDt><Dt>2026-11-04</Dt></ValDt></Ntry>
<Ntry><Amt Ccy="IDR">100000</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>PDNG</Sts></Ntry>
</Stmt></BkToCstmrStmt></Document>
"""

WITH_BALANCES = {
    "BCA for businesses": BCA_BUSINESS,
    "BCA for persons": BCA_PERSONAL,
    "Mandiri with semicolons": MANDIRI_SEMICOLONS,
    "BRI": BRI,
    "BRI, all columns": BRI_WIDE,
    "BRI's report": BRI_REPORT,
    "MT940": MT940,
    "camt.053": CAMT,
}
WITHOUT_BALANCES = {"Mandiri": MANDIRI, "BNI": BNI, "BNIDirect": BNI_DIRECT}
