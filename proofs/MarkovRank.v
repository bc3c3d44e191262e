(** Vectors that linear forms can split in every way are no more than their dimension. *)

From Twoheads Require Import MarkovPass.

Definition skip (p j : nat) : nat := if j <? p then j else S j.

Lemma sum_skip p k f : (p <= k)%nat -> sum (S k) f = f p + Σ (j < k) f (skip p j).
Proof.
  induction 1 as [|k L IH].
  - cbn [sum]. rewrite Rplus_comm. f_equal. apply sum_ext; intros. unfold skip. now cases.
  - cbn [sum] in *. rewrite IH. unfold skip at 3. cases. ring.
Qed.

(** Some entry of a list divides all the others: any that is not zero, if there is one. *)
Lemma pivot k (f : nat -> R) :
  exists p, (p <= k)%nat /\ forall j, (j <= k)%nat -> f j = f j / f p * f p.
Proof.
  destruct (classic (exists p, (p <= k)%nat /\ f p <> 0)) as [(p & P & F)|No].
  - exists p. split; [easy|]. intros. now field.
  - exists O. split; [lia|]. intros j J. replace (f j) with 0; [lra|].
    apply NNPP. intros F. apply No. eauto.
Qed.

(** More than m vectors of R^m are dependent, by Gaussian elimination. *)
Lemma dependent m : forall k (v : nat -> vector), (m < k)%nat -> exists nu : nat -> R,
  (exists j, (j < k)%nat /\ nu j <> 0) /\ forall c, (c < m)%nat -> Σ (j < k) nu j * v j c = 0.
Proof.
  induction m as [|m IH]; intros k v K.
  { exists (fun _ => 1). split; [exists O; split; [lia|lra]|lia]. }
  destruct k as [|k]; [lia|]. destruct (pivot k (fun j => v j m)) as (p & P & Divides).
  set (a j := v (skip p j) m / v p m).
  destruct (IH k (fun j c => v (skip p j) c - a j * v p c)) as (nu & (j & J & Nu) & Z); [lia|].
  set (nu' i := if i =? p then - (Σ (j < k) nu j * a j) else nu (if i <? p then i else pred i)).
  assert (E : forall j, nu' (skip p j) = nu j).
  { intros i. unfold nu', skip. destruct (Nat.ltb_spec i p); now cases. }
  exists nu'. split.
  - exists (skip p j). rewrite E. split; [unfold skip; cases; lia|easy].
  - intros c C. rewrite (sum_skip p) by easy.
    transitivity (Σ (j < k) nu j * (v (skip p j) c - a j * v p c)).
    + unfold nu' at 1. rewrite Nat.eqb_refl, <- Ropp_mult_distr_l, Ropp_mult_distr_r, Rmult_comm.
      rewrite <- sum_scale, <- sum_plus. apply sum_ext; intros. rewrite E. ring.
    + destruct (Nat.eq_dec c m) as [->|]; [|apply Z; lia]. apply sum_zero; intros. unfold a.
      rewrite <- Divides; [ring|unfold skip; cases; lia].
Qed.

(** Given a dependence ν, no form is positive exactly where ν is. *)
Lemma split_in_every_way m k (v : nat -> vector) :
  (forall c : nat -> bool, exists l, forall j, (j < k)%nat ->
     if c j then 0 < dot m l (v j) else dot m l (v j) < 0) -> (k <= m)%nat.
Proof.
  intros Split. apply Nat.nlt_ge. intros K.
  destruct (dependent m k v K) as (nu & (j & J & Nu) & Z).
  destruct (Split (fun j => if Rlt_dec 0 (nu j) then true else false)) as [l Sign].
  assert (Σ (j < k) nu j * dot m l (v j) = 0).
  { rewrite (sum_ext _ _ (fun j => Σ (c < m) l c * (nu j * v j c))).
    - rewrite sum_swap. apply sum_zero; intros. rewrite sum_scale, Z by easy. ring.
    - intros. now rewrite <- dot_scale. }
  assert (nu j * dot m l (v j) <= Σ (j < k) nu j * dot m l (v j)).
  { apply (sum_term k j (fun j => nu j * dot m l (v j))); [easy|].
    intros i I%Sign. destruct Rlt_dec; nra. }
  apply Sign in J. destruct Rlt_dec; [nra|]. assert (nu j < 0) by lra. nra.
Qed.
